#include "tools/bench/tool_lines.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/decimal_value.h"
#include "core/error.h"
#include "core/json.h"
#include "core/rpc/protocol.h"
#include "core/spelling.h"
#include "runtime/agent_client/agent_client.h"

namespace linksmith::bench {
namespace {

double number_in(const Json& value, std::string_view what) {
  if (!value.is_number()) throw InputError(fmt::format("'{}' must be a number", what));
  return value;
}

void require_room(std::size_t count, std::string_view what) {
  constexpr std::size_t most = 1000;
  if (count > most) throw InputError(fmt::format("a tool has at most {} {}", most, what));
}

void add_metric(Evaluation& evaluation, Metric metric) {
  if (std::ranges::count(evaluation.metrics, metric.name, &Metric::name) != 0)
    throw InputError(fmt::format("it has given '{}' before", metric.name));
  require_room(evaluation.metrics.size() + 1, "metrics");
  evaluation.metrics.push_back(std::move(metric));
}

void read_line(const std::string& text, double start, double time, Evaluation& evaluation) {
  const Json line = parse_bounded_json(text, 1'000'000);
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
    if (line.contains("time_s")) time = number_in(line["time_s"], "time_s");
    for (const auto& [name, value] : line["sample"].items())
      evaluation.series[name].push_back({start + time, number_in(value, name)});
    require_room(evaluation.series.size(), "series");
  } else if (line.contains("active")) {
    (line["active"].get<bool>() ? evaluation.began : evaluation.ended) = start + time;
  } else if (line.contains("warning")) {
    require_room(evaluation.warnings.size() + 1, "warnings");
    evaluation.warnings.push_back(line["warning"]);
  } else if (line.contains("detail")) {
    evaluation.detail = line["detail"].dump();
  } else {
    throw InputError("it has none of the keys metric, sample, active, warning and detail");
  }
}

}  // namespace

void read_tool_lines(std::span<const std::pair<double, std::string>> lines, Evaluation& evaluation) {
  if (lines.size() > RemoteJob::most_lines) {
    if (evaluation.failure.empty())
      evaluation.failure = fmt::format("printed over {} lines", RemoteJob::most_lines);
    return;
  }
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
