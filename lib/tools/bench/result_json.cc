#include "tools/bench/result_json.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/spelling.h"
#include "core/statistics/hypothesis_tests.h"
#include "report/json.h"
#include "tools/bench/suite_evaluation.h"

namespace linksmith::bench {
namespace {

constexpr std::array test_keys{"throughput", "latency", "loss", "back_to_back", "fixed"};

Json unless_empty_text(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json json_of_evaluation(const Evaluation& evaluation) {
  Json metrics = Json::object();
  for (const Metric& metric : evaluation.metrics) metrics[metric.name] = metric.value;
  Json series = Json::object();
  for (const auto& [name, samples] : evaluation.series) {
    Json& points = series[name];
    for (const Sample& sample : samples) points.push_back({sample.time, sample.value});
  }
  return {{"name", evaluation.name},
          {"tool", evaluation.tool},
          {"kind", name_of(evaluation.kind, tool_kind_names)},
          {"agent", evaluation.agent},
          {"failure", unless_empty_text(evaluation.failure)},
          {"began_s", evaluation.began},
          {"ended_s", evaluation.ended},
          {"warnings", evaluation.warnings},
          {"files", evaluation.files},
          {"metrics", std::move(metrics)},
          {"series", std::move(series)},
          {"detail", evaluation.detail.empty() ? Json() : Json::parse(evaluation.detail)}};
}

void add_once(Json& list, const Json& item) {
  if (std::find(list.begin(), list.end(), item) == list.end()) list.push_back(item);
}

// Lists the warnings without duplicates. A warning names its repeat if just one of several repeats had it.
Json warnings_of(const Results& results) {
  struct Repeats {
    std::size_t count = 0;
    std::map<std::string, std::set<const TrialRecord*>> warned;
  };
  std::map<std::pair<std::string, Inputs>, Repeats> cases;
  for (const TrialRecord& trial : results.trials) {
    Repeats& repeats = cases[{trial.task, trial.inputs}];
    ++repeats.count;
    for (const Evaluation& evaluation : trial.evaluations) {
      for (const std::string& warning : evaluation.warnings) repeats.warned[warning].insert(&trial);
    }
  }
  Json all = Json::array();
  for (const TrialRecord& trial : results.trials) {
    Repeats& repeats = cases[{trial.task, trial.inputs}];
    for (const Evaluation& evaluation : trial.evaluations) {
      for (const std::string& warning : evaluation.warnings) {
        const auto first = repeats.warned.extract(warning);
        if (first.empty()) continue;
        const bool is_alone = repeats.count > 1 && first.mapped().size() == 1;
        all.push_back(fmt::format("{}{}: {}", case_text(trial.task, trial.inputs),
                                  is_alone ? fmt::format(", repeat {}", trial.repeat) : "", warning));
      }
    }
  }
  return all;
}

// Copies the tester's results to the top level of the document, each labelled with its trial and agent.
void lift_tester_results(const Json& trial, const Json& evaluation, Json& document) {
  const Json& detail = evaluation["detail"];
  for (const char* const test : test_keys) {
    for (const Json& row : detail.value(test, Json::array())) {
      Json lifted = {{"size", detail.at("size")}};
      lifted.update(row);
      lifted.update({{"directions", detail.at("traffic").at("directions")},
                     {"mean_size", detail["traffic"].at("mean_size")},
                     {"trial", trial["number"]},
                     {"task", trial["task"]},
                     {"settings", trial["settings"]},
                     {"repeat", trial["repeat"]},
                     {"name", evaluation["name"]},
                     {"agent", evaluation["agent"]}});
      document[test].push_back(std::move(lifted));
    }
  }
  for (const Json& note : detail.at("traffic").at("notes")) add_once(document["notes"], note);
}

Json compliance_of(const Results& results, const Json& trials) {
  Json departures = Json::array();
  Json sizes = Json::array();
  for (const Json& trial : trials) {
    if (!trial["failure"].is_null()) add_once(departures, "a trial failed");
    for (const Json& evaluation : trial["evaluations"]) {
      if (evaluation["tool"] != tester_tool || !trial["failure"].is_null()) continue;
      const Json& own = evaluation["detail"].at("rfc2544_departures");
      if (own.is_null()) add_once(departures, "not every trial had the RFC's durations");
      if (!own.is_null()) add_once(sizes, evaluation["detail"]["size"]);
      for (const Json& departure : own) add_once(departures, departure);
    }
  }
  if (results.trials.size() < results.planned_trials) departures.push_back("the run is not complete");
  if (sizes.size() < 5) departures.push_back("it has fewer than five frame sizes");
  return {{"asked", !sizes.empty()},
          {"compliant", departures.empty()},
          {"departures", sizes.empty() ? Json::array() : departures}};
}

void add_facts(const Results& results, Json& document) {
  Json& agents = document["agents"] = Json::object();
  for (const Fact& fact : results.facts) {
    Json& value = agents[fact.agent][fact.kind][fact.name];
    if (value.is_null()) {
      value = fact.value;
      continue;
    }
    document["warnings"].push_back(fmt::format("on '{}', the {} changed during the run, from {} to {}",
                                               fact.agent, fact.name, value.get<std::string>(), fact.value));
  }
}

// Adds provenance. The seed and pcaps are the tester's; the program and kernel are those that began the run.
void add_origin(const Results& results, Json& document) {
  Json origin = json_of_origin({});
  origin.update({{"program", results.program}, {"kernel", results.kernel}});
  for (const SourceFile& file : results.files)
    origin["inputs"].push_back(
        {{"path", file.path}, {"sha256", sha256(file.content)}, {"content", file.content}});
  std::set<std::uint64_t> seeds;
  for (const Json& trial : document["trials"]) {
    for (const Json& evaluation : trial["evaluations"]) {
      if (evaluation["tool"] != tester_tool || !trial["failure"].is_null()) continue;
      const Json& traffic = evaluation["detail"].at("traffic");
      seeds.insert(traffic.at("seed").get<std::uint64_t>());
      if (!traffic.at("capture").is_null()) add_once(origin["inputs"], traffic["capture"]);
    }
  }
  if (seeds.size() == 1) document["seed"] = *seeds.begin();
  document.update(origin);
}

}  // namespace

Json json_of_inputs(const Inputs& inputs) {
  Json json = Json::object();
  for (const auto& [name, value] : inputs) {
    Json& entry = json[name];
    if (entry.is_string()) entry = Json::array({entry});
    entry.is_null() ? void(entry = value) : entry.push_back(value);
  }
  return json;
}

Json json_of_figure(const Figure& figure) {
  return {{"task", figure.task},
          {"settings", json_of_inputs(figure.inputs)},
          {"name", figure.name},
          {"agent", figure.agent},
          {"metric", figure.metric}};
}

Json json_of_aggregate(const Aggregate& aggregate) {
  const double mean = aggregate.mean();
  const std::optional<double> half = aggregate.confidence();
  Json json = json_of_figure(aggregate.figure);
  json.update({{"unit", aggregate.unit},
               {"better", name_of(aggregate.better, better_names)},
               {"count", aggregate.values.size()},
               {"mean", mean},
               {"deviation", or_null(aggregate.deviation())},
               {"ci95_low", half ? Json(aggregate.estimate().lower_bound()) : Json()},
               {"ci95_high", half ? Json(mean + *half) : Json()}});
  for (const auto& [name, share] : {std::pair{"min", 0.0},
                                    {"p5", 0.05},
                                    {"p25", 0.25},
                                    {"p50", 0.5},
                                    {"p75", 0.75},
                                    {"p95", 0.95},
                                    {"max", 1.0}})
    json[name] = quantile(aggregate.values, share);
  json["limited_by_tester"] = aggregate.limited;
  return json;
}

Json json_of_results(const Results& results) {
  const auto failed =
      std::ranges::count_if(results.trials, [](const TrialRecord& trial) { return !trial.failure.empty(); });
  Json document = {{"version", json_version},
                   {"name", results.name},
                   {"seed", nullptr},
                   {"complete", results.trials.size() >= results.planned_trials},
                   {"planned_trials", results.planned_trials},
                   {"failed_trials", failed},
                   {"warnings", warnings_of(results)},
                   {"notes", Json::array()}};
  for (const char* const test : test_keys) document[test] = Json::array();
  Json trials = Json::array();
  for (const TrialRecord& trial : results.trials) {
    Json json = {{"number", trial.number},
                 {"task", trial.task},
                 {"settings", json_of_inputs(trial.inputs)},
                 {"repeat", trial.repeat},
                 {"started", trial.started},
                 {"duration_s", trial.seconds},
                 {"failure", unless_empty_text(trial.failure)},
                 {"evaluations", Json::array()}};
    for (const Evaluation& evaluation : trial.evaluations) {
      json["evaluations"].push_back(json_of_evaluation(evaluation));
      if (evaluation.tool == tester_tool && trial.failure.empty())
        lift_tester_results(json, json["evaluations"].back(), document);
    }
    trials.push_back(std::move(json));
  }
  document["rfc2544"] = compliance_of(results, trials);
  document["aggregates"] = Json::array();
  for (const Aggregate& each : aggregate(results)) document["aggregates"].push_back(json_of_aggregate(each));
  document["trials"] = std::move(trials);
  document.update({{"created", results.created}, {"settings", json_of_inputs(results.inputs)}});
  add_facts(results, document);
  add_origin(results, document);
  return document;
}

}  // namespace linksmith::bench
