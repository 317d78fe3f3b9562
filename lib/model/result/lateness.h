// How late a live run may hand frames over. What matters to traffic is the lateness beside the round trip of
// its path, so that is what the limits follow. docs/running.md states the rule.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/result/run_result.h"

namespace linksmith::inline result {

struct LatenessRule {
  std::optional<Duration> given{};                        // by the user, for the p99 of every path
  Duration without_delay = std::chrono::milliseconds(1);  // the least p99 for a link that has no delay
};

struct LatenessLimit {
  Lateness most;
  std::optional<Duration> round_trip{};  // if the limit follows from it

  // Such as "median lateness is 54 us, and the limit for a round trip of 20 us is 1 us". Empty if it is kept.
  std::string breach(const Lateness& lateness) const;
};

LatenessLimit lateness_limit(Duration round_trip, bool link_has_delay, const LatenessRule& rule);

// For each of the result's directions.
std::vector<LatenessLimit> lateness_limits(const RunResult& result, const Topology& topology,
                                           const LatenessRule& rule);

// Spoils the result, with one warning however many directions ran late.
void judge_lateness(RunResult& result, std::span<const LatenessLimit> limits);

}  // namespace linksmith::inline result
