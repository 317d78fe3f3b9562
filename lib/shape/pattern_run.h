// A pattern at work in a direction: which packets it counts, its clock, and where it stands.
#pragma once

#include <cstdint>
#include <memory>

#include "pattern/cursor.h"
#include "shape/pattern_result.h"
#include "shape/shaping.h"
#include "shape/ticket.h"

namespace linksmith {

class FlowTable;

// Where a direction, or one connection, stands in a pattern.
struct Standing {
  PatternCursor cursor;
  std::uint64_t position = 0;
  Time origin = never;  // of a time-driven pattern's clock

  bool hit() noexcept {
    cursor.seek(position);
    return cursor.hit() == position;
  }
  std::uint64_t level() noexcept { return cursor.level_at(position); }

  // 0 before the clock starts.
  std::uint64_t position_at(Time time) const noexcept {
    return time < origin ? 0 : static_cast<std::uint64_t>((time - origin) / std::chrono::milliseconds(1)) + 1;
  }
  Time time_of(std::uint64_t later) const noexcept {
    // About a century, which keeps the sum in range.
    constexpr std::uint64_t farthest = 3'000'000'000'000;
    return origin == never || later > farthest ? never : origin + std::chrono::milliseconds(later - 1);
  }
};

class PatternRun {
 public:
  // `use` must outlive it.
  PatternRun(const PatternUse& use, std::uint16_t number, std::uint16_t rule);
  PatternRun(PatternRun&&) noexcept;
  ~PatternRun();

  const PatternUse& use() const noexcept { return *use_; }
  Effect effect() const noexcept { return effect_; }
  std::uint16_t number() const noexcept { return number_; }
  std::uint16_t rule() const noexcept { return rule_; }

  // Gives the packet its position, if it is one that the pattern counts. Returns whether that started the
  // clock.
  bool count(Packet& packet) noexcept {
    if (!counts_all_) return count_selectively(packet);
    ++shared_.position;
    current_ = &shared_;
    return false;
  }
  // The standing that the latest packet belongs to; null if it was not counted.
  Standing* current() const noexcept { return current_; }
  // That of the whole direction, which a pattern has unless it is per flow.
  Standing& shared() noexcept { return shared_; }
  const Standing& shared() const noexcept { return shared_; }

  void rewind() noexcept;
  // `other` runs the same Pattern in the same way.
  void swap_progress(PatternRun& other) noexcept;

  void miss_bit() noexcept { ++bits_missed_; }
  PatternResult result(Time end) const;

 private:
  bool count_selectively(Packet& packet) noexcept;

  const PatternUse* use_;
  Effect effect_;
  bool counts_all_;
  std::uint16_t number_;
  std::uint16_t rule_;
  Standing* current_ = nullptr;
  Standing shared_;
  std::unique_ptr<FlowTable> table_;
  std::uint64_t furthest_ = 0;
  std::uint64_t after_end_ = 0;
  std::uint64_t overflow_ = 0;
  std::uint64_t bits_missed_ = 0;
};

}  // namespace linksmith
