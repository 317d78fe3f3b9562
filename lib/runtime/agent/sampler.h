// Turns readings of gauges and counters into a listener's time series.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "runtime/agent/tool.h"

namespace linksmith::inline agent {

struct Readings {
  struct Share {
    double part;  // `part` and `whole` are both cumulative
    double whole;
  };

  std::map<std::string, double> gauges{};
  std::map<std::string, double> counters{};  // reported as NAME_per_s, and as a total
  std::map<std::string, Share> shares{};     // reported as NAME_percent
};

// Calls `read` and prints a sample at the `interval` input, until SIGTERM or until `read` throws.
void sample_until_stopped(const ToolValues& inputs, const std::function<Readings()>& read);

// block_sigterm() leaves SIGTERM pending for wait_for_stop(), which returns whether the signal came in time.
void block_sigterm();
bool wait_for_stop(Duration patience);

}  // namespace linksmith::inline agent
