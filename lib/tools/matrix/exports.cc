#include "tools/matrix/exports.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/spelling.h"
#include "core/units.h"
#include "matrix_script.h"
#include "matrix_style.h"
#include "report/csv.h"
#include "report/junit.h"
#include "report/page.h"
#include "tools/matrix/result_json.h"

namespace linksmith::matrix {
namespace {

Json row_of(const Cell& cell, const Run& run) {
  const Json json = json_of_run(run);
  Json row = {{"client", cell.client}, {"server", or_null(cell.server)}};
  for (const char* const key : {"flow", "repeat", "seed", "verdict", "status", "seconds", "goodput_bps"})
    row[key] = json[key];
  for (const std::string way : {"forward", "reverse"}) {
    const Json& figures = json[way];
    const auto at = [&](const char* key) { return figures.is_null() ? Json() : figures[key]; };
    const auto mean = [&](const char* key) { return at(key).is_null() ? Json() : at(key)["mean"]; };
    std::uint64_t dropped = 0;
    for (const Json& count : at("dropped")) dropped += count.get<std::uint64_t>();
    row[way + "_dropped"] = figures.is_null() ? Json() : Json(dropped);
    for (const char* const key :
         {"packets", "payload_bytes", "max_queue_bytes", "max_in_flight_bytes", "retransmissions"})
      row[way + '_' + key] = at(key);
    for (const char* const key : {"delay_s", "round_trip_s"}) row[way + "_mean_" + key] = mean(key);
  }
  for (const char* const key : {"host", "attempts", "reason"}) row[key] = json[key];
  return row;
}

// Curves are rounded to five digits, because they make up most of the HTML report's size.
Json json_of_detail(const FlowOutcome& outcome) {
  const auto rounded = [](double value) {
    return std::strtod(fmt::format("{:.5g}", value).c_str(), nullptr);
  };
  Json curves = Json::array();
  for (const Curve& curve : outcome.curves) {
    Json points = Json::array();
    for (const auto& [time, value] : curve.points) points.push_back({rounded(time), rounded(value)});
    curves.push_back(
        {{"kind", curve.kind}, {"name", curve.name}, {"step", curve.step}, {"points", std::move(points)}});
  }
  const auto output = [](const ProgramEnd& end) {
    return end.ending == Ending::not_started ? Json() : Json{{"text", end.output}, {"file", end.file}};
  };
  return {{"curves", std::move(curves)},
          {"events", outcome.events},
          {"event_count", outcome.event_count},
          {"client", output(outcome.client)},
          {"server", output(outcome.server)}};
}

}  // namespace

std::string results_as_json(const Results& results) {
  Json document = json_of_whole(results);
  for (const Cell& cell : results.cells) {
    Json json = json_of_cell(cell);
    for (const Run& run : cell.runs) json["runs"].push_back(json_of_run(run));
    document["cells"].push_back(std::move(json));
  }
  return json_text(document);
}

std::string results_as_csv(const Results& results) {
  std::string text;
  for (const Cell& cell : results.cells) {
    for (const Run& run : cell.runs) add_csv_row(text, row_of(cell, run));
  }
  return text;
}

std::string results_as_junit(const Results& results) {
  using enum TestCase::Outcome;
  std::vector<TestCase> cases;
  for (const Cell& cell : results.cells) {
    const Run& run = cell.worst_run();
    const std::string share =
        cell.runs.size() == 1
            ? ""
            : fmt::format("{} of {} runs, such as {}: ", cell.count(run.verdict), cell.runs.size(), run.flow);
    cases.push_back({results.plan.name, cell.name(),
                     std::array{passed, results.interrupted ? broken : skipped, broken,
                                failed}[static_cast<std::size_t>(run.verdict)],
                     fmt::format("{}{} (seed {})", share, run.reason, run.seed),
                     run.has_started() ? std::optional(run.outcome.client.seconds) : std::nullopt});
  }
  return as_junit(results.plan.name, from_seconds(results.seconds), cases);
}

std::string results_as_page(const Results& results) {
  constexpr std::size_t most_listed = 40;
  Json data = json_of_whole(results);
  data["style"] = matrix_style;
  data["plan"] = results.plan.source.path.string();
  data["timeout"] = to_text(results.plan.timeout);
  data["baseline_note"] = results.baseline_note;
  data["set_options"] = results.plan.settings;
  for (const Cell& cell : results.cells) {
    // Sort the worst runs first, and among equals the runs that have details.
    std::vector<const Run*> runs;
    runs.reserve(cell.runs.size());
    for (const Run& run : cell.runs) runs.push_back(&run);
    std::ranges::stable_sort(runs, std::greater(),
                             [](const Run* run) { return std::pair(run->verdict, run->is_in_detail()); });
    Json json = json_of_cell(cell);
    json["run_count"] = runs.size();
    for (std::size_t i = 0; i < runs.size(); ++i) {
      if (i >= most_listed && !runs[i]->is_in_detail()) continue;
      json["runs"].push_back(json_of_run(*runs[i]));
      if (runs[i]->is_in_detail()) json["runs"].back()["detail"] = json_of_detail(runs[i]->outcome);
    }
    data["cells"].push_back(std::move(json));
  }
  return Page{.name = results.plan.name,
              .has_heading = false,
              .markup = script_area,
              .footer = footer_of("", {}),
              .script = matrix_script,
              .data = json_line(data)}
      .html();
}

}  // namespace linksmith::matrix
