// Turns readings of gauges and counters into a listener's time series.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "runtime/agent/tool.h"

namespace linksmith::inline agent {

struct Readings {
  struct Share {
    double part;  // both only rise
    double whole;
  };

  std::map<std::string, double> gauges{};
  std::map<std::string, double> counters{};  // become NAME_per_s, and a metric of their total
  std::map<std::string, Share> shares{};     // become NAME_percent
};

// Every `interval` of the inputs, until SIGTERM. What `read` throws ends it.
void sample_until_stopped(const ToolValues& inputs, const std::function<Readings()>& read);

// Keeps SIGTERM for wait_for_stop(). Returns from there whether it came.
void hold_stop();
bool wait_for_stop(Duration patience);

}  // namespace linksmith::inline agent
