// A check compares one measurement with the topology. The checks together give the run's verdict.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "model/topology/topology.h"

namespace linksmith::verify {

// `readers` does not test the network: it reports that the two parsers of the topology file disagree.
enum class Quantity : std::uint8_t {
  connectivity,
  bandwidth,
  latency,
  jitter,
  loss,
  queue,
  pattern,
  routing,
  isolation,
  readers
};
inline constexpr auto quantity_names =
    std::to_array<std::string_view>({"connectivity", "bandwidth", "latency", "jitter", "loss", "queue",
                                     "pattern", "routing", "isolation", "readers"});

enum class Verdict : std::uint8_t { pass, fail, inconclusive, skipped };
inline constexpr auto verdict_names =
    std::to_array<std::string_view>({"pass", "fail", "inconclusive", "skipped"});

// Marks a check whose values have another meaning or unit than is usual for its quantity.
enum class Aspect : std::uint8_t { usual, round_trip, bytes, early_drop, mtu };
inline constexpr auto aspect_names =
    std::to_array<std::string_view>({"", "round-trip", "bytes", "early-drop", "mtu"});

// Units: bit/s for bandwidth, seconds for latency and jitter, a fraction for loss, packets for a queue, and
// hits for a pattern. The other checks use 1 or 0 for whether probes arrive.
struct Check {
  Quantity quantity;
  DirectionName path;  // a part that does not apply is empty
  std::optional<double> expected{};
  std::optional<double> measured{};
  std::optional<double> tolerance{};  // allowed distance from `expected`, if it is a single number
  std::uint64_t probes = 0;
  Verdict verdict = Verdict::inconclusive;
  std::string reason{};
  Aspect aspect = Aspect::usual;
  std::optional<DirectionName> leg{};  // the LAN leg to which a failure was traced
  Duration at{};                       // the schedule time of the state that was checked
  // For a skipped check: whether it still established a useful bound on the value, and whether it leaves a
  // value that the file states completely unmeasured.
  bool has_bound = false;
  bool leaves_unmeasured = false;

  Check with(Verdict new_verdict, std::string new_reason = "") const {
    Check copy = *this;
    copy.verdict = new_verdict;
    copy.reason = std::move(new_reason);
    return copy;
  }
};

// Any failed check fails the run. Otherwise the run is inconclusive if a check is, if a stated value went
// unmeasured, or if nothing passed. Isolation counts as a pass only if there are no other checks.
Verdict overall_verdict(std::span<const Check> checks);

}  // namespace linksmith::verify
