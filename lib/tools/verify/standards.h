// What is to be checked, and how closely.
#pragma once

#include <optional>
#include <set>

#include "tools/verify/check.h"

namespace linksmith::verify {

struct Standards {
  // For probes that go through sockets, or across a network that something else built.
  static Standards for_hosts() { return {.latency_tolerance = 200e-6, .bandwidth_tolerance = 0.01}; }

  bool wants(Quantity quantity) const { return tests.empty() || tests.contains(quantity); }

  double latency_tolerance = 20e-6;    // seconds
  double bandwidth_tolerance = 0.005;  // these three are shares of what is expected
  double jitter_tolerance = 0.05;
  double queue_tolerance = 0.02;
  double loss_tolerance = 0;  // a share of the probes
  double budget = 10;         // the seconds that one stream may send for
  double alpha = 0.001;       // the chance that a right network fails
  // If routing is dynamic: how long it may take to reach every node.
  std::optional<Duration> settle{};
  std::set<Quantity> tests{};  // empty for all
  bool whole_schedule = false;
};

}  // namespace linksmith::verify
