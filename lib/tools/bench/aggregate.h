// What the repeats of a trial say together.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/statistics/estimate.h"
#include "tools/bench/profile.h"

namespace linksmith::bench {

// One metric of one tool, in one task and configuration.
struct Figure {
  std::string task;
  Inputs inputs;
  std::string name;  // of the tool's use
  std::string agent;
  std::string metric;

  auto operator<=>(const Figure&) const = default;  // NOLINT(readability-implicit-bool-conversion)
};

struct Aggregate {
  Figure figure;
  std::string tool;
  ToolKind kind;
  std::string unit;
  Better better;
  std::vector<double> values{};    // sorted, and not empty
  std::optional<double> margin{};  // the widest of the trials' own
  bool limited = false;            // by the tester, in any of them

  Estimate estimate() const { return Estimate(values); }
  double mean() const { return estimate().mean; }
  // These two need two values.
  std::optional<double> deviation() const;
  std::optional<double> confidence() const { return estimate().confidence(); }
  // Whether a summary should show it.
  bool is_headline() const;
};

// Of the trials that succeeded, in their order.
std::vector<Aggregate> aggregate(const Results& results);

// Rounded, in the unit or in the one that the metric's name implies.
std::string figure_text(double value, const Aggregate& aggregate);

// The mean's 95% interval: "±2 Mpps", or "0 to 9 Mpps" where that would reach below 0.
std::string interval_text(const Aggregate& aggregate);

// Tells a figure's task and configuration from the others', as briefly as it can.
std::string case_text(const std::string& task, const Inputs& inputs);

}  // namespace linksmith::bench
