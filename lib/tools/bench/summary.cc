#include "tools/bench/summary.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/units.h"
#include "report/table.h"
#include "tools/bench/result_json.h"
#include "tools/bench/suite_evaluation.h"

namespace linksmith::bench {
namespace {

using Cells = std::vector<std::string>;

constexpr const char* tester_limit = "limited by the tester";

std::string pps_in(const Json& rate) { return rate.is_null() ? "-" : rounded_frame_rate(rate); }
std::string bps_in(const Json& rate) { return rate.is_null() ? "-" : rounded_rate(rate); }
std::string limit_in(const Json& row) { return row.at("limited_by_tester") ? tester_limit : ""; }

std::string latency_in(const Json& latency, const std::string& figure) {
  return latency.is_null() ? "-"
                           : rounded_time(latency.at(Json::json_pointer('/' + figure)).get<double>() / 1e9);
}

std::string row_name(const Json& row) {
  std::string name = row["size"].is_string() ? row["size"].get<std::string>() : row["size"].dump();
  if (row["task"] != "main") name += ' ' + row["task"].get<std::string>();
  for (const auto& [input, value] : row["settings"].items()) {
    if (input != "size") name += fmt::format(" {}={}", input, value.get<std::string>());
  }
  return row["name"] == tester_tool ? name : name + ' ' + row["name"].get<std::string>();
}

template <class Make>
TitledTable test_table(const Json& rows, const std::string& title, Cells headings, Make cells_of) {
  const auto is_plain = [](const Json& row) { return row_name(row).find(' ') == std::string::npos; };
  headings.insert(headings.begin(), std::ranges::all_of(rows, is_plain) ? "size" : "case");
  headings.emplace_back();
  Table table(headings, 1);
  for (const Json& row : rows) {
    Cells cells = cells_of(row);
    cells.insert(cells.begin(), row_name(row));
    if (cells.size() < headings.size()) cells.push_back(limit_in(row));
    table.add(cells);
  }
  return {title + (!rows.empty() && rows[0]["directions"] == 2 ? " (rates are for each direction)" : ""),
          table};
}

Cells throughput_cells(const Json& row) {
  const bool zero = row["zero_loss"]["limited_by_tester"];
  const bool partial = row["partial_loss"]["limited_by_tester"];
  std::string remark = row["zero_loss"]["at_line_rate"] ? "at the line rate" : "";
  if (zero || partial)
    remark = fmt::format("{}{}", zero == partial ? "" : zero ? "zero loss is " : "0.5% is ", tester_limit);
  return {pps_in(row["zero_loss_pps"]), bps_in(row["zero_loss_bps"]), pps_in(row["partial_loss_pps"]),
          bps_in(row["partial_loss_bps"]), remark};
}

std::string aggregate_table(const Results& results, bool with_tester) {
  const auto is_elsewhere = [&](const Fact& fact) { return fact.agent != results.facts[0].agent; };
  const bool with_agents = std::ranges::any_of(results.facts, is_elsewhere);
  Table table({"case", "tool", "metric", "mean", "95% within", "least", "most", "trials", ""}, 3);
  bool any = false;
  for (const Aggregate& each : aggregate(results)) {
    if (!each.is_headline() || (each.tool == tester_tool && !with_tester)) continue;
    any = true;
    const auto& [task, inputs, name, agent, metric] = each.figure;
    table.add({case_text(task, inputs), with_agents ? fmt::format("{}@{}", name, agent) : name, metric,
               figure_text(each.mean(), each), interval_text(each), figure_text(each.values.front(), each),
               figure_text(each.values.back(), each), std::to_string(each.values.size()),
               each.limited ? tester_limit : ""});
  }
  return any ? table.text() + '\n' : "";
}

}  // namespace

std::vector<TitledTable> tester_tables(const Json& document) {
  std::vector<TitledTable> all;
  all.push_back(test_table(document["throughput"], "Throughput",
                           {"zero loss", "on the wire", "0.5% loss", "on the wire"}, throughput_cells));
  all.push_back(test_table(
      document["latency"], "Latency",
      {"load", "offered", "loss", "min", "p50", "p99", "p99.9", "max", "p99 - min"}, [](const Json& row) {
        Cells cells{rounded_percent(row["share"]) + (row["direction"] == "forward" ? "" : " back"),
                    pps_in(row["offered_pps"]), rounded_percent(row["loss"])};
        for (const char* const figure : {"min", "p50", "p99", "p99.9", "max", "variation/p99"})
          cells.push_back(latency_in(row["latency_ns"], figure));
        return cells;
      }));
  all.push_back(test_table(
      document["loss"], "Frame loss", {"load", "asked", "offered", "loss", "refused"}, [](const Json& row) {
        return Cells{rounded_percent(row["share"]), pps_in(row["asked_pps"]), pps_in(row["offered_pps"]),
                     rounded_percent(row["loss"]), rounded_percent(row["refused_share"])};
      }));
  all.push_back(test_table(document["back_to_back"], "Back-to-back",
                           {"sent at", "longest burst", "buffer", "buffer time"}, [](const Json& row) {
                             const auto frames = [&](const char* key) {
                               return fmt::format("{:.0f} frames", row[key].get<double>());
                             };
                             return Cells{pps_in(row["burst_pps"]), frames("burst_frames"),
                                          frames("buffer_frames"), rounded_time(row["buffer_s"])};
                           }));
  const Cells counts{"sent", "refused", "lost", "duplicated", "reordered", "foreign"};
  Cells headings{"asked", "offered", "forwarded", "on the wire", "p50", "p99"};
  headings.insert(headings.end(), counts.begin(), counts.end());
  all.push_back(test_table(document["fixed"], "Fixed rate", headings, [&](const Json& row) {
    Cells cells{row["asked_pps"].is_null() ? "max" : pps_in(row["asked_pps"]),
                pps_in(row["offered_pps"]),
                pps_in(row["forwarded_pps"]),
                bps_in(row["forwarded_bps"]),
                latency_in(row["latency_ns"], "p50"),
                latency_in(row["latency_ns"], "p99")};
    for (const std::string& count : counts) {
      cells.push_back(row[count].dump());
      if (count == "lost" && row["lost_at_tester"] != 0)
        cells.back() += fmt::format(" (and {} at the tester)", row["lost_at_tester"].dump());
    }
    return cells;
  }));
  std::erase_if(all, [](const TitledTable& each) { return each.table.empty(); });
  return all;
}

std::string compliance_text(const Json& document) {
  const Json& claim = document["rfc2544"];
  if (claim["compliant"]) return "These tests follow RFC 2544. Recovery and reset were not tested.\n";
  if (!claim["asked"]) return "";
  return fmt::format("This does not comply with RFC 2544: {}.\n",
                     fmt::join(claim["departures"].get<Cells>(), "; "));
}

std::string summary_of(const Results& results) {
  const Json document = json_of_results(results);
  const bool repeated =
      std::ranges::any_of(results.trials, [](const TrialRecord& trial) { return trial.repeat > 1; });
  std::string text;
  for (const auto& [title, table] : repeated ? std::vector<TitledTable>{} : tester_tables(document))
    text += title + '\n' + table.text() + '\n';
  text += aggregate_table(results, repeated);
  for (const Json& note : document["notes"])
    text += fmt::format("Note: {}.\n", printable(note.get<std::string>()));
  for (const Json& warning : document["warnings"])
    text += fmt::format("Warning: {}\n", printable(warning.get<std::string>()));
  for (const TrialRecord& trial : results.trials) {
    if (!trial.failure.empty())
      text += printable(fmt::format("Trial {} ({}) failed: {}", trial.number,
                                    case_text(trial.task, trial.inputs), trial.failure)) +
              '\n';
  }
  const std::size_t failed = document["failed_trials"];
  return text + compliance_text(document) +
         fmt::format("{} of {} trials succeeded{}{}.\n", results.trials.size() - failed,
                     results.planned_trials, failed == 0 ? "" : fmt::format(", {} failed", failed),
                     document["complete"]
                         ? ""
                         : fmt::format(", {} did not run", results.planned_trials - results.trials.size()));
}

}  // namespace linksmith::bench
