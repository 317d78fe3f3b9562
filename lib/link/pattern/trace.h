// A Mahimahi trace: the times of a link's delivery opportunities, each of 1504 bytes. The trace repeats with
// a period equal to its last time.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <vector>

#include "core/input_digest.h"
#include "core/quantities.h"

namespace linksmith::inline pattern {

struct Trace {
  static constexpr std::uint32_t opportunity_bytes = 1504;
  // A packet costs its IP length plus 4 bytes, which is this much less than its Ethernet length.
  static constexpr std::uint32_t free_bytes = 10;

  InputDigest source;
  std::vector<std::uint32_t> opportunities;  // in ms; sorted, and the last is above 0
  // The capacity over the whole period, and in the busiest millisecond.
  BitRate mean_rate{};
  BitRate peak_rate{};

  Duration period() const noexcept { return std::chrono::milliseconds(opportunities.back()); }
};

}  // namespace linksmith::inline pattern
