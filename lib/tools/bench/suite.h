// Runs the requested tests (throughput, latency, loss, back-to-back, fixed rate) at one frame size.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "tools/bench/burst_search.h"
#include "tools/bench/rate_search.h"
#include "tools/bench/tester_settings.h"

namespace linksmith::bench {

inline constexpr double partial_loss_ratio = 0.005;
inline constexpr std::array latency_percentiles{0.0,  1.0,  5.0,  10.0, 25.0, 50.0,  75.0,
                                                90.0, 95.0, 99.0, 99.5, 99.9, 99.99, 100.0};

struct OfferedTrial {
  Test test;
  TrialSpec offer;
  TrialOutcome outcome;
};

// Rates are in frames per second, per direction. The std::size_t values are indexes into `trials`.
struct SuiteResult {
  std::optional<double> line_rate;
  std::optional<double> rate_cap;    // the lower of line_rate and the user's maximum
  std::vector<OfferedTrial> trials;  // every trial, in order

  std::optional<GoalResult> zero_loss;
  std::optional<GoalResult> partial_loss;
  std::vector<std::vector<std::size_t>> latency;  // the trials at each of latency_shares
  bool latency_from_partial = false;              // no zero-loss rate was found
  std::vector<std::size_t> loss_curve;            // from 100% load down, in steps of 10%
  std::optional<BurstResult> back_to_back;
  std::optional<std::size_t> fixed;
  std::vector<PortAbilities> ports;
  std::vector<std::string> warnings;
  std::string failure;  // why a search has no result; empty on success

  bool at_line_rate(const GoalResult& goal) const noexcept {
    return goal.at_max_load && rate_cap == line_rate && line_rate;
  }
  bool limited_by_tester(const GoalResult& goal) const noexcept {
    return goal.tester_limited || (goal.at_max_load && !at_line_rate(goal));
  }
  // The throughput result that the latency loads and the buffer calculation are based on.
  const GoalResult& basis() const { return latency_from_partial ? *partial_loss : *zero_loss; }
};

// The caller must have prepared `tester` for the traffic. The tester's exceptions propagate.
SuiteResult run_suite(const TesterSettings& settings, TrafficTester& tester);

// An upper bound on the suite's duration, unless the device is very slow to respond.
Duration suite_duration(const TesterSettings& settings);

}  // namespace linksmith::bench
