#include "tools/bench/comparison.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/statistics/mean_comparison.h"

namespace linksmith::bench {
namespace {

// The family-wise false alarm rate. It is divided among the metrics that can regress (Bonferroni correction).
constexpr double false_alarms = 0.05;

// An outline may list its inputs in another order.
Figure sorted(Figure figure) {
  std::ranges::sort(figure.inputs);
  return figure;
}

// By how much the second mean is worse.
double loss_of(const Difference& difference) {
  const double step = difference.after.value_or(difference.before).mean() - difference.before.mean();
  return difference.before.better == Better::higher ? -step : step;
}

bool may_hide_regression(const Difference& each, double threshold) {
  if (each.verdict == ChangeVerdict::missing) return true;
  if (each.before.better == Better::neither || each.verdict < ChangeVerdict::noisy) return false;
  return loss_of(each) + each.noise.value_or(0) > threshold * std::abs(each.before.mean());
}

void judge(Difference& difference, double threshold, double alpha) {
  const Aggregate& before = difference.before;
  if (!difference.after || difference.verdict == ChangeVerdict::limited) return;
  using Outcome = MeanComparison::Outcome;
  const auto [outcome, step, noise] =
      compare_means({before.estimate(), before.margin},
                    {difference.after->estimate(), difference.after->margin}, threshold, alpha);
  difference.noise = noise;
  if (!noise) {
    difference.verdict = ChangeVerdict::unrepeated;
  } else if (outcome == Outcome::same) {
    // Equal means prove nothing if the noise is large. That takes repeats: one run's margin is not a
    // variance.
    const bool is_repeated = before.values.size() > 1 || difference.after->values.size() > 1;
    const bool is_too_noisy =
        is_repeated && before.better != Better::neither &&
        loss_of(difference) + *difference.noise > 2 * threshold * std::abs(before.mean());
    difference.verdict = is_too_noisy ? ChangeVerdict::noisy : ChangeVerdict::same;
  } else if (outcome == Outcome::noisy) {
    difference.verdict = ChangeVerdict::noisy;
  } else if (before.better == Better::neither) {
    difference.verdict = ChangeVerdict::changed;
  } else {
    difference.verdict =
        (step > 0) == (before.better == Better::higher) ? ChangeVerdict::better : ChangeVerdict::worse;
  }
}

std::vector<std::string> other_differences(const Results& before, const Results& after) {
  std::map<std::string, std::array<std::vector<std::string>, 2>> values;
  for (const std::size_t side : {0U, 1U}) {
    const Results& results = side == 0 ? before : after;
    for (const auto& [name, value] : results.inputs) values["the input " + name][side].push_back(value);
    for (const Fact& fact : results.facts)
      values[fmt::format("{} on '{}'", fact.name, fact.agent)][side].push_back(fact.value);
    for (std::size_t i = 0; i < results.files.size(); ++i)
      values[i == 0 ? "the outline's hash" : "the sketches' hashes"][side].push_back(
          sha256(results.files[i].content).substr(0, 8));
  }
  std::vector<std::string> notes;
  const auto text = [](const std::vector<std::string>& all) {
    return all.empty() ? "none" : fmt::to_string(fmt::join(all, " and "));
  };
  for (const auto& [what, sides] : values) {
    if (sides[0] != sides[1])
      notes.push_back(fmt::format("{} is {} in A, and {} in B", what, text(sides[0]), text(sides[1])));
  }
  return notes;
}

}  // namespace

std::optional<double> Difference::change() const {
  if (!after || before.mean() == 0) return std::nullopt;
  return (after->mean() - before.mean()) / std::abs(before.mean());
}

std::size_t Comparison::count(ChangeVerdict verdict) const {
  return static_cast<std::size_t>(std::ranges::count(differences, verdict, &Difference::verdict));
}

ExitStatus Comparison::status() const {
  if (count(ChangeVerdict::worse) != 0) return ExitStatus::check_failed;
  const auto is_judged = [](const Difference& each) {
    return each.before.better != Better::neither && each.noise;
  };
  const auto is_doubtful = [&](const Difference& each) { return may_hide_regression(each, threshold); };
  return !fails_more && std::ranges::none_of(differences, is_doubtful) &&
                 std::ranges::any_of(differences, is_judged)
             ? ExitStatus::success
             : ExitStatus::could_not_run;
}

Comparison compare(const Results& before, const Results& after, std::array<std::string, 2> names,
                   double threshold) {
  Comparison comparison{std::move(names), threshold, {}, other_differences(before, after)};
  comparison.sources = {before.source, after.source};
  std::map<Figure, Aggregate> later;
  for (Aggregate& each : aggregate(after)) later.emplace(sorted(each.figure), each);
  std::set<Figure> ran;
  for (const TrialRecord& trial : after.trials) ran.insert(sorted({trial.task, trial.inputs, {}, {}, {}}));
  std::size_t unmatched = later.size();
  for (const Aggregate& each : aggregate(before)) {
    const auto [task, inputs, name, agent, metric] = sorted(each.figure);
    const auto match = later.find({task, inputs, name, agent, metric});
    if (match != later.end()) {
      --unmatched;
      comparison.differences.push_back(
          {each, match->second,
           each.limited || match->second.limited ? ChangeVerdict::limited : ChangeVerdict::same});
    } else if ((ran.contains({task, inputs, {}, {}, {}}) && !metric.starts_with("loss_at_")) ||
               after.trials.size() < after.planned_trials) {
      // A missing metric is suspect, except for points of the loss curve, which stops once the loss is zero.
      comparison.differences.push_back({each, std::nullopt});
    } else {
      ++unmatched;
    }
  }
  const auto failures = [](const Results& results) {
    return std::ssize(results.trials) - std::ranges::count(results.trials, "", &TrialRecord::failure);
  };
  comparison.fails_more = failures(after) > failures(before);
  if (failures(before) + failures(after) != 0)
    comparison.notes.push_back(
        fmt::format("{} trials failed in A, and {} in B", failures(before), failures(after)));
  if (comparison.differences.empty())
    throw InputError(fmt::format(
        "{} and {} have no figure in common; they need the same tasks, swept inputs, tools and agents",
        comparison.names[0], comparison.names[1]));
  if (unmatched != 0)
    comparison.notes.push_back(fmt::format("figures that only one of them has are left out ({})", unmatched));
  const auto can_regress = [](const Difference& each) {
    return each.verdict == ChangeVerdict::same && each.before.better != Better::neither;
  };
  const auto tests = std::max<std::ptrdiff_t>(1, std::ranges::count_if(comparison.differences, can_regress));
  for (Difference& each : comparison.differences)
    judge(each, threshold, false_alarms / static_cast<double>(tests));
  const auto hidden = std::ranges::count_if(comparison.differences, [](const Difference& each) {
    return each.verdict == ChangeVerdict::noisy && each.before.better != Better::neither;
  });
  if (hidden != 0)
    comparison.notes.push_back(fmt::format(
        "noise may hide a change of more than the threshold in {} of the figures; more repeats would tell",
        hidden));
  return comparison;
}

}  // namespace linksmith::bench
