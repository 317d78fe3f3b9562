// One comparison of a measurement with the topology, and the verdict of them all.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "topology/topology.h"

namespace linksmith {

enum class Quantity : std::uint8_t { connectivity, bandwidth, latency, loss, pattern };
inline constexpr auto quantity_names =
    std::to_array<std::string_view>({"connectivity", "bandwidth", "latency", "loss", "pattern"});

enum class Verdict : std::uint8_t { pass, fail, inconclusive, skipped };
inline constexpr auto verdict_names =
    std::to_array<std::string_view>({"pass", "fail", "inconclusive", "skipped"});

// Values are 1 or 0 for connectivity, bit/s, seconds, a fraction, and for a pattern the probes that it hits.
struct Check {
  Quantity quantity;
  DirectionName path;
  std::optional<double> expected{};
  std::optional<double> measured{};
  std::optional<double> tolerance{};  // how far from `expected` still passes, where that is one figure
  std::uint64_t probes = 0;
  Verdict verdict = Verdict::inconclusive;
  std::string reason{};

  Check with(Verdict new_verdict, std::string new_reason = "") const {
    Check copy = *this;
    copy.verdict = new_verdict;
    copy.reason = std::move(new_reason);
    return copy;
  }
};

// Any failure fails the run. Otherwise any doubt, or nothing but skipped checks, leaves it inconclusive.
Verdict overall_verdict(std::span<const Check> checks);

}  // namespace linksmith
