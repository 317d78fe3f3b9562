// Iterates in order over the positions that a pattern hits. Past the pattern's length, it stops, wraps or
// holds, according to `end`. The positions passed to a cursor must never decrease.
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

  // The position of the current hit, or no_position if there are no more.
  std::uint64_t hit() const noexcept { return hit_; }
  std::uint64_t value() const noexcept { return value_; }
  // The number of hits before the current one, in this repetition of the pattern.
  std::uint64_t index() const noexcept { return index_; }
  void advance() noexcept;

  // Moves to the first hit at or after `position`. A long jump uses a binary search of the seek points.
  void seek(std::uint64_t position) noexcept {
    if (hit_ < position) catch_up(position);
  }

  // For Form::levels: the value in force at `position`, which may be own_value.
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
  std::uint64_t level_ = own_value;  // the previous hit's value
  std::uint64_t index_ = 0;
  PatternEnd end_;
};

// Iterates over the positions that any of several patterns hit.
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
