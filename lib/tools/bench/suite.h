// Takes a device through the tests that were asked for, at one frame size.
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
  Offer offer;
  OfferOutcome outcome;
};

// Rates are frames a second in each direction.
struct SuiteResult {
  std::optional<double> line_rate;
  std::optional<double> most_rate;   // the lower of that and the user's maximum
  std::vector<OfferedTrial> trials;  // all of them, in order

  std::optional<GoalResult> zero_loss;
  std::optional<GoalResult> partial_loss;
  std::vector<std::vector<std::size_t>> latency;  // for each share, its trials
  bool latency_from_partial = false;              // there was no rate without loss
  std::vector<std::size_t> loss_curve;            // from 100% down in tenths
  std::optional<BurstResult> back_to_back;
  std::optional<std::size_t> fixed;
  std::vector<std::string> warnings;
  std::string failure;  // why a search has no result; empty if all have

  bool at_line_rate(const GoalResult& goal) const noexcept {
    return goal.at_most && most_rate == line_rate && line_rate;
  }
  bool limited_by_tester(const GoalResult& goal) const noexcept {
    return goal.testers_limit || (goal.at_most && !at_line_rate(goal));
  }
  // The result at shares of which latency is measured, and from which buffers are worked out.
  const GoalResult& basis() const { return latency_from_partial ? *partial_loss : *zero_loss; }
};

// The tester has been prepared for the traffic. Throws what it throws.
SuiteResult run_suite(const TesterSettings& settings, TrafficTester& tester);

// Unless the device is very slow to answer, it takes no longer.
Duration suite_duration(const TesterSettings& settings);

}  // namespace linksmith::bench
