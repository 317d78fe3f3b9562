// How far a run got through a pattern.
#pragma once

#include <cstdint>
#include <vector>

#include "link/shaping.h"

namespace linksmith::inline link {

struct PatternResult {
  static constexpr std::size_t most_listed = 1000;

  std::uint64_t reached = 0;  // the last position; with per_flow, the highest of any connection
  std::uint64_t unreached_count = 0;
  std::vector<std::uint64_t> unreached{};  // the first `most_listed` unreached positions
  std::uint64_t flows = 0;
  std::uint64_t flow_overflow = 0;  // packets that found the connection table full, and got no position
  std::uint64_t bits_missed = 0;    // bit errors that lay past the end of their packets
  std::uint64_t after_end = 0;      // packets that arrived after the pattern had ended

  // Adds the result of another shard of the direction.
  void operator+=(const PatternResult& other);
};

// For a pattern that gives each packet a position.
PatternResult result_of(const PatternUse& use, std::uint64_t reached);

}  // namespace linksmith::inline link
