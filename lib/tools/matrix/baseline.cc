#include "tools/matrix/baseline.h"

#include <fmt/format.h>

#include <cmath>

#include "core/json.h"
#include "core/spelling.h"
#include "core/statistics/hypothesis_tests.h"
#include "core/statistics/mean_comparison.h"
#include "core/units.h"
#include "tools/matrix/result_json.h"

namespace linksmith::matrix {
namespace {

Estimate estimate_in(const Json& runs, const char* figure) {
  std::vector<double> values;
  for (const Json& run : runs) {
    if (run.at("complete")) values.push_back(run.at(figure));
  }
  return Estimate(values);
}

// For a cell that failed both times: whether the confidence intervals of the two pass rates are disjoint.
bool shares_differ(const Cell& cell, const BaselineCell& before) {
  const Interval now = binomial_interval(cell.count(RunVerdict::pass),
                                         cell.count(RunVerdict::pass) + cell.count(RunVerdict::fail), 0.1);
  const Interval then = binomial_interval(before.passed, before.passed + before.failed, 0.1);
  return now.low > then.high || now.high < then.low;
}

using ConditionKeys = std::map<std::string, std::string>;

// Maps each condition's name to a hash of its keys. Hashes save memory, because every cell stores two.
ConditionKeys keys_of_conditions(const Json& conditions) {
  ConditionKeys all;
  for (const Json& condition : conditions) {
    const Json keys = Json::array({condition.at("egress").at("keys"), condition.at("ingress").at("keys"),
                                   condition.at("nat"), condition.at("host")});
    all[condition.at("name")] = sha256(json_text(keys));
  }
  return all;
}

std::vector<std::string> conditions_of(const Cell& cell, const ConditionKeys& all) {
  std::vector<std::string> keys;
  for (const std::string& name : {cell.client, cell.server.value_or("")}) {
    if (all.contains(name)) keys.push_back(all.at(name));
  }
  return keys;
}

Baseline baseline_in(const std::string& text) {
  constexpr std::size_t most_values = 25'000'000;
  const Json document = parse_bounded_json(text, most_values);
  if (!document.is_object())
    throw InputError("these are not the results of a matrix (it is not a JSON object)");
  if (const std::uint64_t version = document.at("version"); version != results_format_version)
    throw InputError(fmt::format("this linksmith reads version {}, not {}{}", results_format_version, version,
                                 version > results_format_version ? "; the file needs a newer one" : ""));
  const Json& cells = document.at("cells");
  const ConditionKeys conditions = keys_of_conditions(document.at("conditions"));
  Baseline baseline{{}, document.at("seed"), document.at("settings"), {}};
  for (const Json& cell : cells) {
    const Cell named{cell.at("client"),
                     cell.at("server").is_null() ? std::nullopt : std::optional<std::string>(cell["server"])};
    baseline.cells.emplace(
        named.name(),
        BaselineCell{choose<RunVerdict>(cell.at("verdict").get<std::string>(), run_verdict_names),
                     cell.at("passed"), cell.at("failed"), estimate_in(cell.at("runs"), "seconds"),
                     estimate_in(cell["runs"], "goodput_bps"), conditions_of(named, conditions)});
  }
  return baseline;
}

}  // namespace

Baseline read_baseline(const std::filesystem::path& path) {
  const std::filesystem::path file = is_directory(path) ? path / "results.json" : path;
  const std::string text = read_input(file, 512 * mebibyte);
  try {
    Baseline baseline = at_place({file.string()}, [&] { return baseline_in(text); });
    baseline.folder = path;
    return baseline;
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw InputError({file.string()}, fmt::format("these are not the results of a matrix ({})",
                                                  cause.substr(cause.find(' ') + 1, 100)));
  }
}

Comparison compare(const Cell& cell, const BaselineCell& before, double threshold) {
  const auto is_decided = [](RunVerdict verdict) {
    return verdict == RunVerdict::pass || verdict == RunVerdict::fail;
  };
  const RunVerdict verdict = cell.verdict();
  if (!is_decided(verdict))
    return {Trend::unknown, fmt::format("it is {} now", name_of(verdict, run_verdict_names))};
  if (!is_decided(before.verdict))
    return {Trend::unknown, fmt::format("it was {}", name_of(before.verdict, run_verdict_names))};
  const bool are_single_and_complete = cell.runs.size() == 1 && before.passed + before.failed == 1 &&
                                       cell.seconds().count == 1 && before.seconds.count == 1;
  if (verdict != before.verdict && are_single_and_complete)
    return {Trend::unknown,
            "a figure has crossed its bound, but single runs cannot tell that from noise; give --repeat"};
  if (verdict != before.verdict)
    return verdict == RunVerdict::pass ? Comparison{Trend::better, "it failed before"}
                                       : Comparison{Trend::worse, "it passed before"};
  const std::size_t passed = cell.count(RunVerdict::pass);
  const std::size_t decided = passed + cell.count(RunVerdict::fail);
  const double gain = static_cast<double>(passed * (before.passed + before.failed)) -
                      static_cast<double>(before.passed * decided);
  const std::string shares = fmt::format("{} of {} runs pass, and {} of {} did", passed, decided,
                                         before.passed, before.passed + before.failed);
  if (verdict == RunVerdict::fail && shares_differ(cell, before))
    return {gain > 0 ? Trend::better : Trend::worse, shares};
  const Estimate seconds = cell.seconds();
  const Estimate goodput = cell.goodput();
  if (seconds.count == 0 || before.seconds.count == 0) return {Trend::same, "it failed before too"};
  const auto has_changed = [&](const Estimate& now, const Estimate& then) {
    const MeanComparison::Outcome outcome = compare_means({then}, {now}, threshold, 0.05).outcome;
    return outcome == MeanComparison::Outcome::changed || outcome == MeanComparison::Outcome::unrepeated;
  };
  // A program's start-up time varies by about this much, so smaller changes are ignored.
  constexpr double least_seconds = 0.01;
  Comparison found{Trend::same, fmt::format("it takes {}, and took {}", rounded_time(seconds.mean),
                                            rounded_time(before.seconds.mean))};
  const auto factor = [](const Estimate& a, const Estimate& b) {
    return std::max(a.mean, b.mean) / std::min(a.mean, b.mean);
  };
  if (has_changed(seconds, before.seconds) && std::abs(seconds.mean - before.seconds.mean) > least_seconds)
    found.trend = seconds.mean < before.seconds.mean ? Trend::better : Trend::worse;
  // Goodput matters for a program that sends for a fixed time. If time and goodput disagree, the larger
  // change wins.
  const Trend by_goodput = goodput.mean > before.goodput.mean ? Trend::better : Trend::worse;
  if (has_changed(goodput, before.goodput) && threshold * seconds.mean > least_seconds &&
      by_goodput != found.trend &&
      (found.trend == Trend::same || factor(goodput, before.goodput) > factor(seconds, before.seconds)))
    found = {by_goodput, fmt::format("its goodput is {}, and was {}", rounded_rate(goodput.mean),
                                     rounded_rate(before.goodput.mean))};
  if (found.trend != Trend::same && seconds.count < 2 && before.seconds.count < 2)
    return {Trend::unknown, found.why + ", but single runs cannot tell a change from noise; give --repeat"};
  // Failed runs are left out of the mean, so a trend that contradicts the pass rate proves nothing.
  if ((found.trend == Trend::better && gain < 0) || (found.trend == Trend::worse && gain > 0))
    found = {Trend::unknown, fmt::format("{}, but {}", found.why, shares)};
  return found;
}

void compare(Results& results, const Baseline& baseline, double threshold) {
  results.baseline = baseline.folder;
  results.threshold = threshold;
  results.baseline_note.clear();
  for (const auto& [name, value] : baseline.inputs) {
    if (const auto now = results.plan.setting.inputs.find(name);
        now != results.plan.setting.inputs.end() && now->second != value)
      results.baseline_note += fmt::format(", where {} was {}", name, value);
  }
  const ConditionKeys conditions = keys_of_conditions(json_of_conditions(results.plan));
  for (Cell& cell : results.cells) {
    const auto before = baseline.cells.find(cell.name());
    if (before == baseline.cells.end()) {
      cell.against_baseline = {Trend::added, "the baseline has no such cell"};
      continue;
    }
    cell.against_baseline = compare(cell, before->second, threshold);
    if (conditions_of(cell, conditions) != before->second.conditions)
      cell.against_baseline->why += "; but its conditions have changed too";
  }
}

}  // namespace linksmith::matrix
