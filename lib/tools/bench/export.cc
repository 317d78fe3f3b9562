#include "tools/bench/export.h"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <boost/algorithm/string/replace.hpp>

#include "core/spelling.h"
#include "report/csv.h"
#include "tools/bench/page.h"
#include "tools/bench/result_json.h"
#include "tools/bench/summary.h"

namespace linksmith::bench {
namespace {

using TakeRow = std::function<void(Json row)>;

// A failed trial yields one row, with no metrics.
void rows_of_trial(const TrialRecord& trial, Rows rows, const TakeRow& take) {
  Json row = {
      {"trial", trial.number},  {"task", trial.task},       {"settings", json_of_inputs(trial.inputs)},
      {"repeat", trial.repeat}, {"started", trial.started}, {"failure", trial.failure}};
  for (const char* const key : {"name", "agent"}) row[key] = nullptr;
  row.update(
      rows == Rows::metrics
          ? Json{{"metric", nullptr}, {"value", nullptr}, {"unit", nullptr}, {"limited_by_tester", nullptr}}
          : Json{{"series", nullptr}, {"time_s", nullptr}, {"value", nullptr}});
  if (!trial.failure.empty()) return take(row);
  row["failure"] = nullptr;
  for (const Evaluation& evaluation : trial.evaluations) {
    row.update({{"name", evaluation.name}, {"agent", evaluation.agent}});
    for (const Metric& metric : evaluation.metrics) {
      if (rows != Rows::metrics) break;
      row.update({{"metric", metric.name},
                  {"value", metric.value},
                  {"unit", metric.unit},
                  {"limited_by_tester", metric.limited}});
      take(row);
    }
    for (const auto& [name, samples] : evaluation.series) {
      if (rows != Rows::samples) break;
      for (const Sample& sample : samples) {
        row.update({{"series", name}, {"time_s", sample.time}, {"value", sample.value}});
        take(row);
      }
    }
  }
}

// Passes on one row at a time, because a long run has millions of samples.
void for_each_row(const Results& results, Rows rows, const TakeRow& take) {
  if (rows == Rows::aggregates) {
    for (const Aggregate& each : aggregate(results)) take(json_of_aggregate(each));
  } else {
    for (const TrialRecord& trial : results.trials) rows_of_trial(trial, rows, take);
  }
}

std::string as_csv(const Results& results, Rows rows) {
  std::string text;
  for_each_row(results, rows, [&](const Json& row) {
    Json flat;
    for (const auto& [key, value] : row.items()) {
      if (key != "settings") {
        flat[key] = value;
        continue;
      }
      for (const auto& [input, each] : value.items()) flat["input_" + input] = each;
    }
    add_csv_row(text, flat);
  });
  return text;
}

// Elasticsearch's bulk format. Row ids are stable, so reloading a resumed run adds only the new rows.
std::string as_bulk(const Results& results, Rows rows) {
  std::string text;
  for_each_row(results, rows, [&](Json row) {
    Json identity = {results.name, results.created, results.trials.front().seconds};
    for (const char* const key : {"trial", "task", "settings", "name", "agent", "metric", "series", "time_s"})
      identity.push_back(row.value(key, Json()));
    const Json action = {{"_index", fmt::format("linksmith-{}", name_of(rows, rows_names))},
                         {"_id", sha256(json_line(identity))}};
    Json document = {{"@timestamp", row.value("started", results.created)},
                     {"version", json_version},
                     {"outline", results.name}};
    row.erase("started");
    document.update(row);
    text += json_line({{"index", action}}) + '\n' + json_line(document) + '\n';
  });
  return text;
}

// NOLINTNEXTLINE(misc-no-recursion): a tool's detail has a bounded depth
void emit_yaml(YAML::Emitter& out, const Json& json) {
  const auto is_plain = [](unsigned char c) {
    return std::islower(c) != 0 || std::isdigit(c) != 0 || c == '_';
  };
  if (json.is_object()) {
    out << (json.empty() ? YAML::Flow : YAML::Block) << YAML::BeginMap;
    for (const auto& [key, value] : json.items()) {
      // Quote any key that a YAML parser could read as a number or a boolean.
      bool truth = false;
      if (!std::ranges::all_of(key, is_plain) || key < "a" ||
          YAML::convert<bool>::decode(YAML::Node(key), truth))
        out << YAML::DoubleQuoted;
      emit_yaml(out << key, value);
    }
    out << YAML::EndMap;
  } else if (json.is_array()) {
    out << (json.empty() || json[0].is_number() ? YAML::Flow : YAML::Block) << YAML::BeginSeq;
    for (const Json& item : json) emit_yaml(out, item);
    out << YAML::EndSeq;
  } else if (json.is_string()) {
    out << YAML::DoubleQuoted << json.get<std::string>();
  } else if (json.is_null()) {
    out << YAML::Null;
  } else {
    // YAML 1.1 reads 1e-05 as a string, so write 1.0e-05.
    std::string text = json.dump();
    if (json.is_number() && text.find('.') == std::string::npos) boost::replace_first(text, "e", ".0e");
    out << text;
  }
}

}  // namespace

std::string export_results(const Results& results, Format format, Rows rows) {
  if (format == Format::table) return summary_of(results);
  if (format == Format::csv) return as_csv(results, rows);
  if (format == Format::elasticsearch) return as_bulk(results, rows);
  if (format == Format::html) return report_page(results);
  if (format == Format::json) return json_text(json_of_results(results));
  YAML::Emitter out;
  emit_yaml(out, json_of_results(results));
  return std::string(out.c_str()) + '\n';
}

}  // namespace linksmith::bench
