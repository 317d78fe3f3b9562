// The settings of a verification: which checks to run, and their tolerances.
#pragma once

#include <optional>
#include <set>

#include "tools/verify/check.h"

namespace linksmith::verify {

struct VerifySettings {
  // The defaults for probes that go through sockets, or across an external network.
  static VerifySettings for_hosts() { return {.latency_tolerance = 200e-6, .bandwidth_tolerance = 0.01}; }

  bool wants(Quantity quantity) const { return tests.empty() || tests.contains(quantity); }

  double latency_tolerance = 20e-6;    // seconds
  double bandwidth_tolerance = 0.005;  // this and the next two are fractions of the expected value
  double jitter_tolerance = 0.05;
  double queue_tolerance = 0.02;
  double loss_tolerance = 0;  // a fraction of the probes
  double budget = 10;         // the longest that one stream may send, in seconds
  double alpha = 0.001;       // false-alarm rate: the probability that a correct network fails
  // With dynamic routing: how long the routes may take to converge.
  std::optional<Duration> settle{};
  std::set<Quantity> tests{};  // empty for all
  bool whole_schedule = false;
};

}  // namespace linksmith::verify
