// Limits on how late a live run may transmit frames. Lateness matters to traffic relative to its path's RTT,
// so the limits scale with the RTT. docs/running.md states the rule.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/result/run_result.h"

namespace linksmith::inline result {

struct LatenessRule {
  std::optional<Duration> given{};                        // user's p99 limit for all paths
  Duration without_delay = std::chrono::milliseconds(1);  // minimum limit for a link without delay
};

struct LatenessLimit {
  Lateness most;
  std::optional<Duration> round_trip{};  // set if the limit was derived from this RTT

  // Returns "" if `lateness` is within the limit, or else a message such as "median lateness is 54 us, and
  // the limit for a round trip of 20 us is 1 us".
  std::string violation(const Lateness& lateness) const;
};

LatenessLimit lateness_limit(Duration round_trip, bool link_has_delay, const LatenessRule& rule);

// Returns one limit for each of the result's directions.
std::vector<LatenessLimit> lateness_limits(const RunResult& result, const Topology& topology,
                                           const LatenessRule& rule);

// Marks the result invalid if any direction exceeded its limit, with one warning for all of them.
void check_lateness(RunResult& result, std::span<const LatenessLimit> limits);

// Marks the result invalid if pauses of a worker may have caused over a tenth of a direction's drops.
void check_bunched_drops(RunResult& result);

}  // namespace linksmith::inline result
