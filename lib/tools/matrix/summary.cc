// Formats the results as text: the grid of cells, then the failures and the changes from the baseline.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/spelling.h"
#include "core/units.h"
#include "report/table.h"
#include "tools/matrix/exports.h"

namespace linksmith::matrix {
namespace {

std::string cell_text(const Cell& cell) {
  const RunVerdict verdict = cell.verdict();
  std::string text = std::array{"", "skipped", "unsure", "FAIL"}[static_cast<std::size_t>(verdict)];
  if (verdict == RunVerdict::pass) {
    const Estimate seconds = cell.seconds();
    const int digits = seconds.mean < 0.1 ? 3 : 2;
    text = fmt::format("{:.{}f}", seconds.mean, digits);
    if (const std::optional<double> half = seconds.confidence())
      text += *half < seconds.mean ? fmt::format("±{:.{}f}", *half, digits)
                                   : fmt::format(" (0 to {:.{}f})", seconds.mean + *half, digits);
  } else if (cell.runs.size() > 1 &&
             (verdict == RunVerdict::fail || cell.count(verdict) < cell.runs.size())) {
    text += fmt::format(" {}/{}", cell.count(verdict), cell.runs.size());
  }
  return text;
}

std::string grid_of(const Results& results) {
  std::vector<std::string> headings{"client \\ server"};
  for (const Condition& condition : results.plan.conditions) {
    if (std::ranges::count(results.cells, condition.name, &Cell::server) != 0)
      headings.push_back(condition.name);
  }
  if (headings.size() == 1) headings = {"condition", "its peers"};
  Table table(headings, 1);
  for (const Condition& condition : results.plan.conditions) {
    std::vector<std::string> row(headings.size());
    for (const Cell& cell : results.cells) {
      if (cell.client != condition.name) continue;
      row[0] = cell.client;
      row[cell.server ? static_cast<std::size_t>(
                            std::find(headings.begin() + 1, headings.end(), *cell.server) - headings.begin())
                      : 1] = cell_text(cell);
    }
    if (!row[0].empty()) table.add(row);
  }
  return table.text();
}

}  // namespace

std::string results_as_text(const Results& results) {
  constexpr std::size_t most_listed = 30;
  std::vector<std::string> findings;
  std::array<std::size_t, run_verdict_names.size()> counts{};
  for (const Cell& cell : results.cells) {
    const Run& run = cell.worst_run();
    ++counts[static_cast<std::size_t>(run.verdict)];
    if (run.verdict > RunVerdict::skipped)
      findings.push_back(fmt::format("{} {} with seed {}: {}", name_of(run.verdict, run_verdict_names),
                                     run.flow, run.seed, printable(run.reason)));
  }
  for (const Cell& cell : results.cells) {
    if (const auto& comparison = cell.against_baseline; comparison && comparison->trend != Trend::same &&
                                                        comparison->trend != Trend::added &&
                                                        cell.verdict() != RunVerdict::skipped)
      findings.push_back(
          fmt::format("{} {}: {}", name_of(comparison->trend, trend_names), cell.name(), comparison->why));
  }
  if (!results.baseline.empty())
    findings.insert(findings.begin(), "Compared with " + printable(results.baseline + results.baseline_note));
  if (const std::size_t count = findings.size(); count > most_listed) {
    findings.resize(most_listed);
    findings.push_back(fmt::format("and {} more, in the report", count - most_listed));
  }
  std::vector<std::string> tally;
  for (const RunVerdict verdict :
       {RunVerdict::pass, RunVerdict::fail, RunVerdict::inconclusive, RunVerdict::skipped}) {
    if (const std::size_t count = counts[static_cast<std::size_t>(verdict)]; count != 0)
      tally.push_back(fmt::format("{} {}", count, name_of(verdict, run_verdict_names)));
  }
  const bool has_intervals =
      std::ranges::any_of(results.cells, [](const Cell& cell) { return cell.runs.size() > 1; });
  return fmt::format("Seconds that the client took{}:\n{}\n{}{}{} cell{} in {}, with seed {}: {}\n",
                     has_intervals ? ", as a mean with its 95% interval" : "", grid_of(results),
                     fmt::join(findings, "\n"), findings.empty() ? "" : "\n\n", results.cells.size(),
                     results.cells.size() == 1 ? "" : "s", rounded_time(results.seconds),
                     results.plan.seed.value_or(0), fmt::join(tally, ", "));
}

}  // namespace linksmith::matrix
