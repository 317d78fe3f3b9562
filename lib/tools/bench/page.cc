#include "tools/bench/page.h"

#include <fmt/format.h>

#include "core/statistics/hypothesis_tests.h"
#include "report/json.h"
#include "report/page.h"
#include "report_script.h"
#include "tools/bench/result_json.h"
#include "tools/bench/suite_evaluation.h"
#include "tools/bench/summary.h"

namespace linksmith::bench {

namespace {

std::string findings_in(const Results& results, const Json& document) {
  const std::size_t good = results.trials.size() - document["failed_trials"].get<std::size_t>();
  std::string items = finding_markup({good == results.planned_trials ? "pass" : "fail", "trials"},
                                     fmt::format("{} of {} succeeded.", good, results.planned_trials));
  if (const std::string claim = compliance_text(document); !claim.empty()) {
    items += finding_markup(
        document["rfc2544"]["compliant"] ? Badge{"pass", "RFC 2544"} : Badge{"inconclusive", "method"},
        claim);
  } else if (!document["throughput"].empty()) {
    items += finding_markup({"skipped", "method"},
                            "The trials are shorter than those of RFC 2544, and no compliance is claimed.");
  }
  for (const TrialRecord& trial : results.trials) {
    if (trial.failure.empty()) continue;
    items += finding_markup(
        {"fail", "failed"},
        fmt::format("Trial {}, {}: {}", trial.number, case_text(trial.task, trial.inputs), trial.failure));
  }
  for (const Json& note : document["notes"]) items += finding_markup({"skipped", "note"}, note);
  return findings_markup(items, document["warnings"].get<std::vector<std::string>>());
}

std::string figures_in(const Results& results, const Json& document) {
  const Table empty(
      {"case", "tool", "metric", "mean", "95% within", "deviation", "least", "median", "most", "trials", ""},
      3);
  std::array tables{empty, empty};  // of the headline figures, and of the others
  for (const Aggregate& each : aggregate(results)) {
    const auto& [task, inputs, name, agent, metric] = each.figure;
    const auto text = [&](std::optional<double> value) { return value ? figure_text(*value, each) : "-"; };
    Table& table = tables[each.is_headline() ? 0 : 1];
    table.add({case_text(task, inputs),
               document["agents"].size() > 1 ? fmt::format("{}@{}", name, agent) : name, metric,
               text(each.mean()), interval_text(each), text(each.deviation()), text(each.values.front()),
               text(quantile(each.values, 0.5)), text(each.values.back()), std::to_string(each.values.size()),
               each.limited ? "limited by the tester" : ""});
    table.set_tone(10, "inconclusive");
  }
  std::string markup = tables[0].markup() + details_markup("Other figures", tables[1].markup());
  for (const auto& [title, table] : tester_tables(document)) markup += details_markup(title, table.markup());
  return section_markup("Figures", markup);
}

std::string origin_of(const Results& results) {
  Table table({"", "", ""}, 3);
  for (const auto& [name, value] : results.inputs) table.add({"input", name, value});
  for (const Fact& fact : results.facts) table.add({"on " + fact.agent, fact.name, fact.value});
  std::string markup = table.markup();
  for (const SourceFile& file : results.files)
    markup += details_markup(file.path, element("pre", "", escaped(file.content)));
  return section_markup("What was measured, and with what", markup);
}

}  // namespace

std::string report_page(const Results& results) {
  Json data = json_of_results(results);
  const std::string markup =
      findings_in(results, data) + script_area + figures_in(results, data) + origin_of(results);
  // For each task and configuration, only the first successful trial is plotted in full.
  std::set<std::string> drawn;
  for (std::size_t i = 0; i < results.trials.size(); ++i) {
    const TrialRecord& trial = results.trials[i];
    Json& json = data["trials"][i];
    json["case"] = case_text(trial.task, trial.inputs);
    if (!trial.failure.empty() || !drawn.insert(json["case"]).second) json["evaluations"] = Json::array();
    for (Json& evaluation : json["evaluations"]) {
      if (evaluation["tool"] != tester_tool) evaluation.erase("detail");
    }
  }
  std::size_t row = 0;
  for (const Aggregate& each : aggregate(results))
    data["aggregates"][row++].update(
        {{"case", case_text(each.figure.task, each.figure.inputs)}, {"headline", each.is_headline()}});
  return Page{.name = results.name,
              .markup = markup,
              .footer = fmt::format("{}, {}, {}", results.program, results.kernel, results.created),
              .script = report_script,
              .data = json_line(data)}
      .html();
}

}  // namespace linksmith::bench
