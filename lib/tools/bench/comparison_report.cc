#include "tools/bench/comparison_report.h"

#include <fmt/format.h>

#include "comparison_script.h"
#include "core/spelling.h"
#include "core/units.h"
#include "report/json.h"
#include "report/page.h"
#include "report/table.h"
#include "tools/bench/result_json.h"

namespace linksmith::bench {
namespace {

constexpr auto change_verdict_texts = std::to_array<std::string_view>(
    {"same", "better", "WORSE", "changed", "too noisy to tell", "no verdict: limited by the tester",
     "no verdict: needs repeats", "no verdict: not in B"});

bool is_shown(const Difference& each) {
  return each.before.is_headline() || each.verdict == ChangeVerdict::missing;
}

std::string bar(double value, double most) {
  constexpr double width = 10;
  std::string text;
  const auto length = most > 0 ? std::lround(width * std::max(value, 0.0) / most) : 0;
  for (long i = 0; i < static_cast<long>(width); ++i) text += i < length ? "█" : "·";
  return text;
}

std::vector<std::string> cells_of(const Difference& each) {
  const Aggregate& before = each.before;
  const auto& [task, inputs, name, agent, metric] = before.figure;
  return {case_text(task, inputs),
          fmt::format("{}{} {}", name, agent == "local" ? "" : '@' + agent, metric),
          figure_text(before.mean(), before),
          each.after ? figure_text(each.after->mean(), before) : "-",
          each.change() ? fmt::format("{:+.1f}%", 100 * *each.change()) : "-",
          each.noise ? "±" + figure_text(*each.noise, before) : "-",
          std::string(name_of(each.verdict, change_verdict_texts))};
}

std::string conclusion(const Comparison& comparison) {
  std::map<ChangeVerdict, std::size_t> counts;
  for (const Difference& each : comparison.differences) counts[each.verdict] += is_shown(each) ? 1U : 0U;
  return fmt::format(
      "{} worse, {} better, {} changed, {} within {}, {} too noisy to tell, {} without a verdict.{}",
      counts[ChangeVerdict::worse], counts[ChangeVerdict::better], counts[ChangeVerdict::changed],
      counts[ChangeVerdict::same], rounded_percent(comparison.threshold), counts[ChangeVerdict::noisy],
      counts[ChangeVerdict::limited] + counts[ChangeVerdict::unrepeated] + counts[ChangeVerdict::missing],
      comparison.status() == ExitStatus::could_not_run ? " Could not tell whether B is worse." : "");
}

Json json_of_comparison(const Comparison& comparison) {
  Json differences = Json::array();
  for (const Difference& each : comparison.differences) {
    const auto side = [](const Aggregate& aggregate) {
      return Json{{"mean", aggregate.mean()},
                  {"deviation", or_null(aggregate.deviation())},
                  {"count", aggregate.values.size()},
                  {"limited_by_tester", aggregate.limited}};
    };
    differences.emplace_back(json_of_figure(each.before.figure))
        .update({{"unit", each.before.unit},
                 {"better", name_of(each.before.better, better_names)},
                 {"a", side(each.before)},
                 {"b", each.after ? side(*each.after) : Json()},
                 {"change", or_null(each.change())},
                 {"noise", or_null(each.noise)},
                 {"verdict", name_of(each.verdict, change_verdict_names)}});
  }
  const ExitStatus status = comparison.status();
  Json document = {{"version", json_version},
                   {"verdict", status == ExitStatus::success        ? "pass"
                               : status == ExitStatus::check_failed ? "fail"
                                                                    : "inconclusive"},
                   {"a", comparison.names[0]},
                   {"b", comparison.names[1]},
                   {"threshold", comparison.threshold},
                   {"notes", comparison.notes},
                   {"differences", differences}};
  document.update(json_of_origin(comparison.sources));
  return document;
}

}  // namespace

std::string comparison_as_text(const Comparison& comparison) {
  Table table({"case", "metric", "A", "", "B", "", "change", "noise", "verdict"}, 2);
  for (const Difference& each : comparison.differences) {
    if (!is_shown(each)) continue;
    const double after = each.after ? each.after->mean() : 0;
    const double most = std::max(each.before.mean(), after);
    std::vector<std::string> cells = cells_of(each);
    cells.insert(cells.begin() + 4, bar(after, most));
    cells.insert(cells.begin() + 3, bar(each.before.mean(), most));
    table.add(cells);
  }
  std::string text = fmt::format("A: {}\nB: {}\n\n{}\n", printable(comparison.names[0]),
                                 printable(comparison.names[1]), table.text());
  for (const std::string& note : comparison.notes) text += fmt::format("Note: {}.\n", printable(note));
  return text + conclusion(comparison) + '\n';
}

std::string comparison_as_json(const Comparison& comparison) {
  return json_text(json_of_comparison(comparison));
}

std::string comparison_as_page(const Comparison& comparison) {
  Json data = json_of_comparison(comparison);
  constexpr auto tones = std::to_array<std::string_view>(
      {"", "pass", "fail", "", "inconclusive", "inconclusive", "skipped", "inconclusive"});
  const Table empty({"case", "metric", "A", "B", "change", "noise", "verdict"}, 2);
  std::array tables{empty, empty};  // of the headline figures, and of the others
  std::size_t row = 0;
  for (const Difference& each : comparison.differences) {
    data["differences"][row++].update({{"cells", cells_of(each)}, {"headline", is_shown(each)}});
    Table& table = tables[is_shown(each) ? 0 : 1];
    table.add(cells_of(each));
    table.set_tone(6, name_of(each.verdict, tones));
  }
  const std::string verdict = data["verdict"];
  std::string findings = finding_markup({verdict, verdict}, conclusion(comparison));
  for (const std::string& note : comparison.notes) findings += finding_markup({"skipped", "note"}, note);
  return Page{.name = fmt::format("A: {}, B: {}", comparison.names[0], comparison.names[1]),
              .markup = findings_markup(findings) + script_area + tables[0].markup() +
                        details_markup("Other figures", tables[1].markup()),
              .footer = footer_of("", {}),
              .script = comparison_script,
              .data = json_line(data)}
      .html();
}

Report report_of(const Comparison& comparison) {
  return report_from(comparison, comparison_as_text, comparison_as_json, comparison_as_page);
}

}  // namespace linksmith::bench
