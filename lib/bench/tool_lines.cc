#include "bench/tool_lines.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/reading.h"
#include "base/spelling.h"
#include "rpc/protocol.h"

namespace linksmith::bench {
namespace {

double number_in(const Json& value, std::string_view what) {
  if (!value.is_number()) throw InputError(fmt::format("'{}' must be a number", what));
  return value;
}

void add_metric(Evaluation& evaluation, Metric metric) {
  if (std::ranges::count(evaluation.metrics, metric.name, &Metric::name) != 0)
    throw InputError(fmt::format("it has given '{}' before", metric.name));
  if (evaluation.metrics.size() == 10'000) throw InputError("a tool has at most 10000 metrics");
  evaluation.metrics.push_back(std::move(metric));
}

void read_line(const std::string& text, double start, double time, Evaluation& evaluation) {
  const auto within_depth = [](int depth, Json::parse_event_t, Json&) {
    if (depth > 32) throw InputError("it is nested too deeply");
    return true;
  };
  const Json line = Json::parse(text, within_depth, false);
  if (!line.is_object()) throw InputError("it is not a JSON object");
  if (line.contains("metric")) {
    Metric metric{line["metric"], number_in(line.value("value", Json()), "value"), line.value("unit", ""),
                  choose<Better>(line.value("better", "neither"), better_names)};
    if (!line.value("margin", Json()).is_null())
      metric.margin = std::abs(number_in(line["margin"], "margin"));
    metric.limited = line.value("limited", false);
    add_metric(evaluation, std::move(metric));
  } else if (line.contains("sample")) {
    if (!line["sample"].is_object()) throw InputError("a sample is an object of names and numbers");
    if (line.contains("time")) time = number_in(line["time"], "time");
    for (const auto& [name, value] : line["sample"].items())
      evaluation.series[name].push_back({start + time, number_in(value, name)});
    if (evaluation.series.size() > 1000) throw InputError("a tool has at most 1000 series");
  } else if (line.contains("active")) {
    (line["active"].get<bool>() ? evaluation.began : evaluation.ended) = start + time;
  } else if (line.contains("warning")) {
    evaluation.warnings.push_back(line["warning"]);
  } else if (line.contains("detail")) {
    evaluation.detail = line["detail"].dump();
  } else {
    throw InputError("it has none of the keys metric, sample, active, warning and detail");
  }
}

}  // namespace

void read_tool_lines(std::span<const std::pair<double, std::string>> lines, Evaluation& evaluation) {
  const double start = evaluation.began;
  for (const auto& [time, text] : lines) {
    try {
      if (!trimmed(text).empty()) read_line(text, start, time, evaluation);
    } catch (const std::exception& error) {
      if (evaluation.failure.empty())
        evaluation.failure = fmt::format("printed a wrong line, '{:.80}': {}", text, error.what());
      return;
    }
  }
}

void summarise_series(Evaluation& evaluation, double from, double to) {
  for (const auto& [name, samples] : evaluation.series) {
    std::vector<double> within;
    std::vector<double> touching;
    double since = evaluation.began;
    for (const Sample& sample : samples) {
      if (since >= from && sample.time <= to) within.push_back(sample.value);
      if (std::exchange(since, sample.time) < to && sample.time > from) touching.push_back(sample.value);
    }
    const std::vector<double>& values = within.empty() ? touching : within;
    if (values.empty()) continue;
    double mean = 0;
    for (const double value : values) mean += value / static_cast<double>(values.size());
    for (const Metric& metric :
         {Metric{name + "_mean", mean}, Metric{name + "_max", std::ranges::max(values)}}) {
      if (std::ranges::count(evaluation.metrics, metric.name, &Metric::name) == 0)
        evaluation.metrics.push_back(metric);
    }
  }
}

std::string tool_lines_of(const Evaluation& evaluation) {
  std::string text;
  for (const Metric& metric : evaluation.metrics)
    text += rpc_line({{"metric", metric.name},
                      {"value", metric.value},
                      {"unit", metric.unit},
                      {"better", name_of(metric.better, better_names)},
                      {"margin", metric.margin ? Json(*metric.margin) : Json()},
                      {"limited", metric.limited}});
  for (const std::string& warning : evaluation.warnings) text += rpc_line({{"warning", warning}});
  return evaluation.detail.empty() ? text : text + R"({"detail":)" + evaluation.detail + "}\n";
}

}  // namespace linksmith::bench
