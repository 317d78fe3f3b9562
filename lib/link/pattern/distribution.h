// A jitter distribution, as a table like netem's: equally likely values, in units of 1/8192 of the jitter.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/input_digest.h"
#include "core/quantities.h"
#include "link/pattern/drift_profile.h"

namespace linksmith::inline pattern {

struct Distribution {
  static constexpr std::int64_t scale = 8192;
  static constexpr std::size_t most_entries = 16384;

  std::string name;                   // set for a built-in distribution
  std::optional<InputDigest> source;  // set for a table from a file
  std::vector<std::int16_t> table;
  DriftProfile drift{};  // derived from `table`

  static Duration offset(std::span<const std::int16_t> values, std::uint64_t draw, Duration jitter) noexcept {
    return jitter * values[static_cast<std::size_t>((Uint128{draw} * values.size()) >> 64U)] / scale;
  }
  // The largest offset, or 0 if none is positive.
  Duration reach(Duration jitter) const noexcept;
};

// normal, pareto or paretonormal; null for any other name.
std::shared_ptr<const Distribution> computed_distribution(std::string_view name);

}  // namespace linksmith::inline pattern
