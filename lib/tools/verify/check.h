// One comparison of a measurement with the topology, and the verdict of them all.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "model/topology/topology.h"

namespace linksmith::verify {

// The last is no test of the network: it shows only where the two readers of the file disagree.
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

// Where a check's values are not its quantity's usual ones.
enum class Aspect : std::uint8_t { usual, round_trip, bytes, early_drop, mtu };
inline constexpr auto aspect_names =
    std::to_array<std::string_view>({"", "round-trip", "bytes", "early-drop", "mtu"});

// Values are in bit/s, seconds, a fraction, or packets for a queue; the probes that a pattern hits; and
// otherwise 1 or 0 for whether probes arrive.
struct Check {
  Quantity quantity;
  DirectionName path;  // a part that does not apply is empty
  std::optional<double> expected{};
  std::optional<double> measured{};
  std::optional<double> tolerance{};  // how far from `expected` still passes, where that is one figure
  std::uint64_t probes = 0;
  Verdict verdict = Verdict::inconclusive;
  std::string reason{};
  Aspect aspect = Aspect::usual;
  std::optional<DirectionName> leg{};  // of a LAN, to which a failure was traced
  Duration at{};                       // the time in the schedule whose state it is of
  // For one that is skipped: whether it has still shown a bound that says something of the value; and whether
  // it leaves a value that the file states wholly unmeasured.
  bool has_bound = false;
  bool leaves_unmeasured = false;

  Check with(Verdict new_verdict, std::string new_reason = "") const {
    Check copy = *this;
    copy.verdict = new_verdict;
    copy.reason = std::move(new_reason);
    return copy;
  }
};

// Any failure fails the run. Otherwise any doubt, a stated value that went unmeasured, or no pass but of
// isolation, leaves it inconclusive.
Verdict overall_verdict(std::span<const Check> checks);

}  // namespace linksmith::verify
