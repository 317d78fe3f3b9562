#include "tools/bench/rate_search.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace linksmith::bench {
namespace {

// A result is attributed to the device if the device itself lost frames within this factor of the upper
// bound.
constexpr double blame_margin = 1.05;

struct SearchedTrial {
  Duration duration;
  double delivered;
  double forwarded;
  double loss;
  double device_loss;
  bool fell_short;
  double pause_share;  // the tester's longest stall, as a fraction of the trial

  bool clean(const SearchGoal& goal) const noexcept { return !fell_short && loss <= goal.loss_ratio; }
  bool blames_device(const SearchGoal& goal) const noexcept { return device_loss > goal.loss_ratio; }
};

struct Bounds {
  std::optional<double> lower;
  std::optional<double> upper;
};

class RateSearch {
 public:
  RateSearch(const SearchLimits& limits, const Measurer& measure)
      : limits_(limits),
        min_load_(std::min(limits.max_load, std::max(10.0, limits.first_load / 1000))),
        measure_(measure) {}

  // Searches in three phases: short trials find the rough rate, single full-length trials narrow the bounds,
  // and repeated trials confirm them. If a bound is not confirmed, the search returns to the second phase.
  void search_for_goal(const SearchGoal& goal, Duration deadline) {
    const Duration brief = short_trial(goal.trial);
    const SearchGoal rough{goal.loss_ratio, goal.exceed_ratio, brief, brief, 4 * goal.width};
    const Duration rough_deadline = spent_ + (deadline - spent_) / 3;
    begin_phase(limits_.first_load / (1 - goal.loss_ratio));
    for (std::optional<double> load; has_time(brief, rough_deadline) && (load = narrowing_load(rough));) {
      try_load(*load, brief, true);
    }
    const Bounds near = bounds(rough);
    begin_phase(near.lower.value_or(near.upper.value_or(start_)));
    while (has_time(goal.trial, deadline)) {
      const std::optional<double> load = next_load(goal, deadline);
      if (!load) return;
      try_load(*load, goal.trial);
    }
  }

  // Steps down quickly until some load passes, so that the goal has a rate, however wide its bounds are.
  void find_any_rate(const SearchGoal& goal) {
    for (; limits_.extra_trials > 0; --limits_.extra_trials) {
      const auto [lower, upper] = bounds(single(goal));
      if (lower || upper == min_load_) return;
      try_load(std::max(min_load_, upper.value_or(start_) / 3), goal.trial);
    }
  }

  GoalResult result(const SearchGoal& goal) const {
    const auto [lower, upper] = bounds(single(goal));
    GoalResult result{.lower_bound = lower, .upper_bound = upper};
    result.tester_limited = upper && !device_fails_near(*upper, goal);
    if (upper && !result.tester_limited) result.upper_bound = least_blamed_load(*upper, goal);
    if (!lower) {
      result.confirmed = upper == min_load_;
      if (result.confirmed) result.throughput = 0;
      return result;
    }
    result.confirmed = classify(sums(*lower, goal), goal) == Bound::lower;
    result.at_max_load = lower == limits_.max_load;
    for (const SearchedTrial& trial : trials_.at(*lower)) {
      if (trial.duration >= goal.trial && trial.clean(goal))
        result.throughput = std::min(result.throughput.value_or(*lower), trial.delivered);
    }
    return result;
  }

 private:
  static SearchGoal single(SearchGoal goal) noexcept {
    goal.duration_sum = goal.trial;
    return goal;
  }

  void begin_phase(double start) noexcept {
    start_ = std::clamp(start, min_load_, limits_.max_load);
    guesses_left_ = 3;
  }

  bool has_time(Duration trial, Duration deadline, int trials = 1) const noexcept {
    return spent_ + trials * (trial + overhead_) <= deadline;
  }

  void try_load(double load, Duration duration, bool is_short = false) {
    TrialOutcome outcome = measure_(load, duration);
    // One stall of the tester can invalidate a short trial, which is cheap to repeat.
    if (is_short && outcome.spoiled()) spent_ += std::exchange(outcome, measure_(load, duration)).elapsed;
    spent_ += outcome.elapsed;
    overhead_ = std::max(outcome.elapsed - duration, Duration::zero());
    trials_[load].push_back({duration, outcome.delivered_rate(), outcome.forwarding_rate(),
                             outcome.loss_ratio(), outcome.blamed_loss_ratio(), outcome.fell_short(),
                             to_seconds(outcome.longest_pause) / to_seconds(duration)});
  }

  // Whether a full trial passed at this load or above. If so, the tester can offer the load, and a trial that
  // failed there through the tester's fault shows only a stall.
  bool passes_at_least(double load, const SearchGoal& goal) const {
    return std::any_of(trials_.lower_bound(load), trials_.end(), [&](const auto& higher) {
      return std::ranges::any_of(higher.second, [&](const SearchedTrial& trial) {
        return trial.duration >= goal.trial && trial.clean(goal);
      });
    });
  }

  TrialSums sums(double load, const SearchGoal& goal) const {
    TrialSums all;
    const bool within_reach = passes_at_least(load, goal);
    for (const SearchedTrial& trial : trials_.at(load)) {
      if (within_reach && !trial.clean(goal) && !trial.blames_device(goal)) continue;
      const bool full = trial.duration >= goal.trial;
      (trial.clean(goal) ? (full ? all.full_clean : all.short_clean)
                         : (full ? all.full_lossy : all.short_lossy)) += to_seconds(trial.duration);
    }
    return all;
  }

  // The smallest upper bound, and the largest lower one below it.
  Bounds bounds(const SearchGoal& goal) const {
    Bounds found;
    for (auto load = trials_.begin(); load != trials_.end() && !found.upper; ++load) {
      const Bound bound = classify(sums(load->first, goal), goal);
      if (bound != Bound::undecided) (bound == Bound::lower ? found.lower : found.upper) = load->first;
    }
    return found;
  }

  bool device_fails_near(double upper, const SearchGoal& goal) const {
    return std::any_of(
        trials_.lower_bound(upper), trials_.upper_bound(upper * blame_margin), [&](const auto& load) {
          const auto blames = [&](const SearchedTrial& trial) { return trial.blames_device(goal); };
          return 2 * std::ranges::count_if(load.second, blames) >= std::ssize(load.second);
        });
  }

  // The lowest load, starting at `from`, at which the device itself lost too much. Such a load must exist.
  double least_blamed_load(double from, const SearchGoal& goal) const {
    const auto blames = [&](const SearchedTrial& trial) { return trial.blames_device(goal); };
    return std::find_if(trials_.lower_bound(from), trials_.end(),
                        [&](const auto& load) { return std::ranges::any_of(load.second, blames); })
        ->first;
  }

  std::optional<double> next_load(const SearchGoal& goal, Duration deadline) {
    const auto [lower, upper] = bounds(single(goal));
    const auto undecided = [&](const std::optional<double>& load) {
      return load && classify(sums(*load, goal), goal) == Bound::undecided;
    };
    // When time is short, spend the last trials on confirming a bound rather than on narrowing the interval.
    if (!has_time(goal.trial, deadline, lower ? 2 : 4) && (lower || upper)) {
      if (undecided(lower)) return lower;
      if (!lower && upper != min_load_)
        return std::max(min_load_, *upper * (*upper > 0.7 * start_ ? 0.8 : 1.0 / 3));
    }
    // Repeat a failure that a stall of the tester may explain, before the search moves far down.
    if (undecided(upper) && is_doubtful(trials_.at(*upper).back(), goal)) return upper;
    if (const std::optional<double> load = narrowing_load(single(goal))) return load;
    if (undecided(lower)) return lower;
    if (undecided(upper)) return upper;
    if (!upper) return std::nullopt;
    // A load at which only the tester has failed is no bound on the device.
    if (device_fails_near(*upper, goal))
      return least_blamed_load(*upper, goal) == *upper ? std::nullopt : upper;
    const double above = std::min(*upper * blame_margin, limits_.max_load);
    return trials_.contains(above) ? std::nullopt : std::optional(above);
  }

  static bool is_doubtful(const SearchedTrial& trial, const SearchGoal& goal) noexcept {
    return trial.device_loss - trial.pause_share <= goal.loss_ratio;
  }

  // Returns the next load to try, or nothing once the bounds are close enough.
  std::optional<double> narrowing_load(const SearchGoal& goal) {
    const auto [lower, upper] = bounds(goal);
    if (lower == limits_.max_load || upper == min_load_) return std::nullopt;
    if (lower && upper && *lower >= *upper * (1 - goal.width)) return std::nullopt;
    if (lower.value_or(0) < start_ && start_ < upper.value_or(HUGE_VAL)) return start_;
    // The step is slightly smaller than the goal's width, to allow for rounding.
    const double step = 1 / (1 - 0.99 * goal.width);
    const auto stride = [&](double from) {
      return std::clamp(std::pow(std::max(from / start_, start_ / from), 7), step, 3.0);
    };
    if (!upper) return std::min(limits_.max_load, *lower * stride(*lower));
    // The forwarding rate under overload is a good estimate of the throughput.
    const double guess = trials_.at(*upper).back().forwarded / (1 - goal.loss_ratio);
    if (guesses_left_ > 0 && guess > lower.value_or(min_load_) / step && guess < *upper / step) {
      --guesses_left_;
      return start_ = std::max({guess, min_load_, lower.value_or(0) * step});
    }
    // Steps grow with the distance from the best guess, until bisection is faster.
    if (!lower) return std::max(min_load_, *upper / stride(*upper));
    const double middle = std::sqrt(*lower * *upper);
    return start_ >= *upper ? std::max(middle, *upper / stride(*upper))
                            : std::min(middle, *lower * stride(*lower));
  }

  SearchLimits limits_;
  double min_load_;
  const Measurer& measure_;
  std::map<double, std::vector<SearchedTrial>> trials_;
  Duration spent_{};
  Duration overhead_{};  // the time that the latest trial took beyond its nominal duration
  double start_ = 0;
  int guesses_left_ = 0;
};

}  // namespace

Bound classify(const TrialSums& sums, const SearchGoal& goal) noexcept {
  constexpr double rounding = 1e-9;
  const double exceed = goal.exceed_ratio;
  const double bad =
      sums.full_lossy + std::max(0.0, sums.short_lossy - sums.short_clean * exceed / (1 - exceed));
  const double whole = std::max(sums.full_clean + bad, to_seconds(goal.duration_sum));
  const bool at_worst = whole - sums.full_clean <= whole * exceed + rounding;
  const bool at_best = bad <= whole * exceed + rounding;
  return at_worst != at_best ? Bound::undecided : at_best ? Bound::lower : Bound::upper;
}

Duration short_trial(Duration full) noexcept {
  using namespace std::chrono_literals;
  return std::min(full, std::clamp<Duration>(full / 8, 100ms, 1s));
}

std::vector<GoalResult> search_rates(std::span<const SearchGoal> goals, const SearchLimits& limits,
                                     const Measurer& measure) {
  RateSearch search(limits, measure);
  for (std::size_t i = 0; i < goals.size(); ++i)
    search.search_for_goal(goals[i], limits.time * std::ssize(goals.first(i + 1)) / std::ssize(goals));
  // Second pass: a later goal's trials may have invalidated an earlier goal's bounds, and time may be left.
  for (const SearchGoal& goal : goals) search.search_for_goal(goal, limits.time);
  // The strictest goal comes first, since a load that passes for it passes for all.
  std::for_each(goals.rbegin(), goals.rend(), [&](const SearchGoal& goal) { search.find_any_rate(goal); });
  std::vector<GoalResult> results;
  for (const SearchGoal& goal : goals) results.push_back(search.result(goal));
  for (std::size_t i = results.size() - 1; i > 0; --i) {
    // Near the tester's own limit, a few lost frames do not show that the device is the bottleneck.
    if (results[i - 1].tester_limited &&
        results[i].upper_bound >= results[i - 1].upper_bound.value_or(0) / blame_margin)
      results[i].tester_limited = true;
    // A rate that meets a stricter loss goal also meets the looser one.
    if (results[i].throughput > results[i - 1].throughput) results[i - 1].throughput = results[i].throughput;
  }
  return results;
}

}  // namespace linksmith::bench
