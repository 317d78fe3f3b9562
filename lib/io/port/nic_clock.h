// Converts between a NIC's clock and the machine's. The two differ by an offset, and drift apart by tens of
// microseconds a second, so the NIC's is read again every few milliseconds.
#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>

#include "core/quantities.h"

namespace linksmith::inline port {

// Not thread-safe: each thread follows the clock with a copy of its own.
class NicClock {
 public:
  // A reading of the NIC's clock that was taken between two readings of the machine's.
  struct Sample {
    std::uint64_t ticks = 0;
    Time time{};
    Duration width = Duration::max();  // stays so if the clock could not be read
  };
  using Read = std::function<Sample()>;

  static constexpr Duration interval = std::chrono::milliseconds(5);

  // `first` and `second` are from best_of(), some milliseconds apart, and their ticks must differ.
  NicClock(Read read, const Sample& first, const Sample& second) noexcept;
  // The quickest of a few readings, which is the most exact.
  static Sample best_of(const Read& read, int count);

  // Call this before converting times near `now`.
  void follow(Time now) noexcept {
    if (now >= next_reading_) [[unlikely]] {
      read_again(now);
    }
  }
  Time time_of(std::uint64_t ticks) const noexcept {
    const auto since = static_cast<double>(static_cast<std::int64_t>(ticks - latest_.ticks));
    return latest_.time + Duration(static_cast<std::int64_t>(since * tick_));
  }
  std::uint64_t ticks_at(Time time) const noexcept {
    const auto since = static_cast<double>((time - latest_.time).count());
    return latest_.ticks + static_cast<std::uint64_t>(static_cast<std::int64_t>(since / tick_) + 1);
  }

 private:
  void read_again(Time now) noexcept;
  void measure_tick() noexcept;

  Sample latest_;
  double tick_ = 1;  // in nanoseconds
  Time next_reading_{};
  // The tick is measured from `base_`, which `next_base_` replaces once it is a second old.
  Sample base_;
  Sample next_base_;
  Duration usual_width_;
  Read read_;
};

}  // namespace linksmith::inline port
