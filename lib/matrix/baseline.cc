#include "matrix/baseline.h"

#include <fmt/core.h>

#include <cmath>

#include "base/spelling.h"
#include "base/units.h"
#include "matrix/result_json.h"

namespace linksmith::matrix {
namespace {

Estimate estimate_in(const Json& runs, const char* figure) {
  std::vector<double> values;
  for (const Json& run : runs) {
    if (run.at("complete")) values.push_back(run.at(figure));
  }
  return Estimate(values);
}

// Welch's test at 5%. Single runs have no scatter to go by.
bool differ(const Estimate& a, const Estimate& b) {
  if (a.count < 2 || b.count < 2) return true;
  const auto variance = [](const Estimate& each) {
    return each.deviation * each.deviation / static_cast<double>(each.count);
  };
  const auto part = [&](const Estimate& each) {
    return variance(each) * variance(each) / static_cast<double>(each.count - 1);
  };
  const double both = variance(a) + variance(b);
  return both == 0 ||
         std::abs(a.mean - b.mean) > student_bound(0.05, both * both / (part(a) + part(b))) * std::sqrt(both);
}

// Of a cell that failed both times: whether each share that passed lies outside the other's interval.
bool shares_differ(const Cell& cell, const BaselineCell& before) {
  const Interval now =
      chance_interval(cell.count(Grade::pass), cell.count(Grade::pass) + cell.count(Grade::fail), 0.1);
  const Interval then = chance_interval(before.passed, before.passed + before.failed, 0.1);
  return now.low > then.high || now.high < then.low;
}

std::vector<std::string> conditions_of(const Json& conditions, const Json& cell) {
  std::vector<std::string> keys;
  for (const char* const role : {"client", "server"}) {
    for (Json condition : conditions) {
      if (condition.at("name") != cell.at(role)) continue;
      for (const char* const key : {"egress", "ingress"}) condition.at(key) = condition[key].at("keys");
      keys.push_back(condition.dump());
    }
  }
  return keys;
}

}  // namespace

Baseline read_baseline(const std::filesystem::path& path) {
  const std::filesystem::path file = is_directory(path) ? path / "results.json" : path;
  const std::string text = read_input(file, 4 * gibibyte);
  try {
    const Json document = Json::parse(text);
    if (document.at("version") > results_format_version)
      throw InputError({file.string()}, "a newer linksmith wrote it");
    Baseline baseline{path, document.at("seed"), document.at("provenance").at("values"), {}};
    for (const Json& cell : document.at("cells")) {
      const Cell named{cell.at("client"), cell.at("server").is_null()
                                              ? std::nullopt
                                              : std::optional<std::string>(cell["server"])};
      const auto grade = at_place(
          {file.string()}, [&] { return choose<Grade>(cell.at("verdict").get<std::string>(), grade_names); });
      baseline.cells.emplace(named.name(), BaselineCell{grade, cell.at("passed"), cell.at("failed"),
                                                        estimate_in(cell.at("runs"), "seconds"),
                                                        estimate_in(cell["runs"], "goodput_bps"),
                                                        conditions_of(document.at("conditions"), cell)});
    }
    return baseline;
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw InputError({file.string()}, fmt::format("these are not the results of a matrix ({})",
                                                  cause.substr(cause.find(' ') + 1, 100)));
  }
}

Comparison compare(const Cell& cell, const BaselineCell& before, double threshold) {
  const auto is_decided = [](Grade grade) { return grade == Grade::pass || grade == Grade::fail; };
  const Grade grade = cell.grade();
  if (!is_decided(grade)) return {Trend::unknown, fmt::format("it is {} now", name_of(grade, grade_names))};
  if (!is_decided(before.grade))
    return {Trend::unknown, fmt::format("it was {}", name_of(before.grade, grade_names))};
  if (grade != before.grade)
    return grade == Grade::pass ? Comparison{Trend::better, "it failed before"}
                                : Comparison{Trend::worse, "it passed before"};
  const std::size_t passed = cell.count(Grade::pass);
  const std::size_t decided = passed + cell.count(Grade::fail);
  const double gain = static_cast<double>(passed * (before.passed + before.failed)) -
                      static_cast<double>(before.passed * decided);
  const std::string shares = fmt::format("{} of {} runs pass, and {} of {} did", passed, decided,
                                         before.passed, before.passed + before.failed);
  if (grade == Grade::fail && shares_differ(cell, before))
    return {gain > 0 ? Trend::better : Trend::worse, shares};
  const Estimate seconds = cell.seconds();
  const Estimate goodput = cell.goodput();
  if (seconds.count == 0 || before.seconds.count == 0) return {Trend::same, "it failed before too"};
  const auto has_changed = [&](const Estimate& now, const Estimate& then) {
    return std::abs(now.mean - then.mean) > threshold * then.mean && differ(now, then);
  };
  // Starting a program varies by this much.
  constexpr double least_seconds = 0.01;
  Comparison found{Trend::same, fmt::format("it takes {}, and took {}", rounded_time(seconds.mean),
                                            rounded_time(before.seconds.mean))};
  const auto factor = [](const Estimate& a, const Estimate& b) {
    return std::max(a.mean, b.mean) / std::min(a.mean, b.mean);
  };
  if (has_changed(seconds, before.seconds) && std::abs(seconds.mean - before.seconds.mean) > least_seconds)
    found.trend = seconds.mean < before.seconds.mean ? Trend::better : Trend::worse;
  // As for a program that sends for a fixed time. Where the two disagree, the greater change counts.
  const Trend by_goodput = goodput.mean > before.goodput.mean ? Trend::better : Trend::worse;
  if (has_changed(goodput, before.goodput) && threshold * seconds.mean > least_seconds &&
      by_goodput != found.trend &&
      (found.trend == Trend::same || factor(goodput, before.goodput) > factor(seconds, before.seconds)))
    found = {by_goodput, fmt::format("its goodput is {}, and was {}", rounded_rate(goodput.mean),
                                     rounded_rate(before.goodput.mean))};
  // Slow runs that fail drop out of the mean.
  if ((found.trend == Trend::better && gain < 0) || (found.trend == Trend::worse && gain > 0))
    found = {Trend::unknown, fmt::format("{}, but {}", found.why, shares)};
  return found;
}

void compare(Results& results, const Baseline& baseline, double threshold) {
  results.baseline = baseline.folder;
  for (const auto& [name, value] : baseline.inputs) {
    if (const auto now = results.plan.setting.inputs.find(name);
        now != results.plan.setting.inputs.end() && now->second != value)
      results.baseline_note += fmt::format(", where {} was {}", name, value);
  }
  const Json conditions = json_of_conditions(results.plan);
  for (Cell& cell : results.cells) {
    const auto before = baseline.cells.find(cell.name());
    if (before == baseline.cells.end()) {
      cell.against_baseline = {Trend::added, "the baseline has no such cell"};
      continue;
    }
    cell.against_baseline = compare(cell, before->second, threshold);
    if (conditions_of(conditions, {{"client", cell.client}, {"server", or_null(cell.server)}}) !=
        before->second.conditions)
      cell.against_baseline->why += "; but its conditions have changed too";
  }
}

}  // namespace linksmith::matrix
