// A Mahimahi trace: the milliseconds at which a link has a chance to deliver 1504 bytes. It repeats with a
// period of its last value.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <vector>

#include "core/input_digest.h"
#include "core/quantities.h"

namespace linksmith::inline pattern {

struct Trace {
  static constexpr std::uint32_t chance_bytes = 1504;
  // A packet costs its IP length and 4 bytes, which is this much less than its Ethernet length.
  static constexpr std::uint32_t free_bytes = 10;

  InputDigest source;
  std::vector<std::uint32_t> chances;  // never falling; the last is above 0
  // Of chance_bytes, over the period and in the busiest millisecond.
  BitRate mean_rate{};
  BitRate peak_rate{};

  Duration period() const noexcept { return std::chrono::milliseconds(chances.back()); }
};

}  // namespace linksmith::inline pattern
