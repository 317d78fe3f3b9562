#include "bench/page.h"

#include "bench/result_json.h"
#include "bench/suite_evaluation.h"
#include "report/result_page.h"
#include "report_script.h"

namespace linksmith::bench {

std::string report_page(const Results& results) {
  Json data = json_of_results(results);
  // Of each case, the first trial that succeeded is drawn in full.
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
  for (const Aggregate& each : aggregate(results)) {
    Json& json = data["aggregates"][row++];
    const auto text = [&](const Json& value) { return value.is_null() ? "-" : figure_text(value, each); };
    const Json cells = {text(json["mean"]), interval_text(each), text(json["deviation"]),
                        text(json["min"]),  text(json["p50"]),   text(json["max"])};
    json.update({{"case", case_text(each.figure.task, each.figure.inputs)},
                 {"headline", each.is_headline()},
                 {"cells", cells}});
  }
  return result_page(results.name, report_script, data);
}

}  // namespace linksmith::bench
