#include "tools/bench/aggregate.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/units.h"
#include "tools/bench/suite_evaluation.h"

namespace linksmith::bench {

std::optional<double> Aggregate::deviation() const {
  return values.size() < 2 ? std::nullopt : std::optional(estimate().deviation);
}

bool Aggregate::is_headline() const {
  const std::string& metric = figure.metric;
  if (better != Better::neither || !is_builtin_tool(tool)) return true;
  return metric == "cpu_percent_mean" || metric == "pmd_busy_percent_mean" || metric == "memory_bytes_max" ||
         metric == "captured" || (tool == "interface" && metric.ends_with("x_packets")) ||
         (tool == tester_tool && (metric == "forwarded_bps" || metric.starts_with("loss")));
}

std::vector<Aggregate> aggregate(const Results& results) {
  std::vector<Aggregate> all;
  std::map<Figure, std::size_t> places;
  for (const TrialRecord& trial : results.trials) {
    if (!trial.failure.empty()) continue;
    for (const Evaluation& evaluation : trial.evaluations) {
      for (const Metric& metric : evaluation.metrics) {
        const Figure figure{trial.task, trial.inputs, evaluation.name, evaluation.agent, metric.name};
        const auto [place, is_new] = places.try_emplace(figure, all.size());
        if (is_new) all.push_back({figure, evaluation.tool, evaluation.kind, metric.unit, metric.better});
        Aggregate& each = all[place->second];
        each.values.push_back(metric.value);
        each.margin = std::max(each.margin, metric.margin);
        each.limited = each.limited || metric.limited;
      }
    }
  }
  for (Aggregate& each : all) std::ranges::sort(each.values);
  return all;
}

std::string figure_text(double value, const Aggregate& aggregate) {
  const std::string& unit = aggregate.unit;
  const auto is_named = [&](const char* part) {
    return unit.empty() && aggregate.figure.metric.find(part) != std::string::npos;
  };
  const std::string sign = value < 0 ? "-" : "";
  const double size = std::abs(value);
  if (unit == "pps") return sign + rounded_frame_rate(size);
  if (unit == "bit/s") return sign + rounded_rate(size);
  if (unit == "s") return sign + rounded_time(size);
  if (unit == "share") return rounded_percent(value);
  if (is_named("_percent")) return rounded_percent(value / 100);
  if (is_named("_bytes") && size < 1e18)
    return sign + rounded_bytes(static_cast<std::uint64_t>(size)) + (is_named("_per_s") ? "/s" : "");
  const std::string number =
      size >= 1e4 && size < 1e15 ? fmt::format("{:.0f}", value) : fmt::format("{:.4g}", value);
  return unit.empty() ? number : number + ' ' + unit;
}

std::string interval_text(const Aggregate& aggregate) {
  const Estimate estimate = aggregate.estimate();
  const std::optional<double> half = estimate.confidence();
  if (!half) return "-";
  if (estimate.has_negative || *half <= estimate.mean) return "±" + figure_text(*half, aggregate);
  return "0 to " + figure_text(estimate.mean + *half, aggregate);
}

std::string case_text(const std::string& task, const Inputs& inputs) {
  if (inputs.empty()) return task;
  return task == "main" ? inputs_text(inputs) : task + ' ' + inputs_text(inputs);
}

}  // namespace linksmith::bench
