// Walks the positions that a pattern hits, in rising order, going on past its length as its `end` says.
// Positions that are given to a cursor must never fall.
#pragma once

#include <cstdint>
#include <vector>

#include "link/pattern/pattern.h"

namespace linksmith::inline pattern {

class PatternCursor {
 public:
  // `pattern` must outlive the cursor.
  PatternCursor(const Pattern& pattern, PatternEnd end) noexcept;
  explicit PatternCursor(const Pattern& pattern) noexcept : PatternCursor(pattern, pattern.header().end) {}

  // no_position once there are no more.
  std::uint64_t hit() const noexcept { return hit_; }
  std::uint64_t value() const noexcept { return value_; }
  // How many of this lap's hits come before it.
  std::uint64_t index() const noexcept { return index_; }
  void advance() noexcept;

  // Goes to the first hit at or after `position`. A long way costs a search, not a walk.
  void seek(std::uint64_t position) noexcept {
    if (hit_ < position) catch_up(position);
  }

  // For levels: the value in force at `position`, which may be own_value.
  std::uint64_t level_at(std::uint64_t position) noexcept {
    seek(position + 1);
    const bool before_first = index_ == 0 && position > lap_start_;
    return before_first || (end_ == PatternEnd::stop && position > pattern_->header().length) ? own_value
                                                                                              : level_;
  }

  // After level_at(position): the next position at which the level may change.
  std::uint64_t next_step(std::uint64_t position) const noexcept;

 private:
  void start_lap(std::uint64_t lap_start) noexcept;
  void read_hit() noexcept;
  void repeat_last_hit(std::uint64_t position) noexcept;
  void catch_up(std::uint64_t position) noexcept;

  const Pattern* pattern_;
  const std::uint16_t* word_ = nullptr;
  std::uint64_t lap_start_ = 0;
  std::uint64_t hit_ = no_position;
  std::uint64_t value_ = 0;
  std::uint64_t level_ = own_value;  // of the hit before
  std::uint64_t index_ = 0;
  PatternEnd end_;
};

// Walks the positions that any of several patterns hit.
class PatternUnion {
 public:
  void add(const Pattern& pattern, PatternEnd end);

  bool empty() const noexcept { return cursors_.empty(); }
  std::uint64_t hit() const noexcept { return hit_; }
  void advance() noexcept;

 private:
  std::vector<PatternCursor> cursors_;
  std::uint64_t hit_ = no_position;
};

}  // namespace linksmith::inline pattern
