// Statistics of each metric over the repeats of a trial.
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
  std::string name;  // the tool's name in the task (ToolUse::name)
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
  std::optional<double> margin{};  // the largest error margin of any trial
  bool limited = false;            // the tester was the bottleneck in at least one trial

  Estimate estimate() const { return Estimate(values); }
  double mean() const { return estimate().mean; }
  // The standard deviation and the 95% confidence half-width. Both are empty with fewer than two values.
  std::optional<double> deviation() const;
  std::optional<double> confidence() const { return estimate().confidence(); }
  // Whether the metric is important enough to appear in a summary.
  bool is_headline() const;
};

// Aggregates the trials that succeeded. The result is ordered by each metric's first appearance.
std::vector<Aggregate> aggregate(const Results& results);

// Formats a rounded value in the metric's unit, or in the unit that the metric's name implies.
std::string figure_text(double value, const Aggregate& aggregate);

// Formats the mean's 95% confidence interval: "±2 Mpps", or "0 to 9 Mpps" if it would reach below 0.
std::string interval_text(const Aggregate& aggregate);

// A short label for a task and its swept inputs, such as "size=64".
std::string case_text(const std::string& task, const Inputs& inputs);

}  // namespace linksmith::bench
