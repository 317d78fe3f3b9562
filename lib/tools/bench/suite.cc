#include "tools/bench/suite.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/units.h"

namespace linksmith::bench {
namespace {

using namespace std::chrono_literals;

// Durations and repeat counts. With `rfc2544` they follow RFC 2544, or RFC 9004 for the bursts.
struct SuiteTiming {
  explicit SuiteTiming(const TesterSettings& settings)
      : settle(settings.rfc2544 ? 5s : 0s),
        pause(settings.drain + settle + 10ms),
        search_time(settings.search_time.value_or((settings.rfc2544 ? 30 : 20) * (settings.trial + pause))),
        latency_trial(settings.rfc2544 ? 120s : settings.trial),
        latency_rounds(settings.rfc2544 ? 20 : 1),
        longest_burst(settings.rfc2544 ? 30s : settings.trial),
        burst_searches(settings.rfc2544 ? 50 : 5) {}

  Duration settle;
  Duration pause;  // between two trials
  Duration search_time;
  Duration latency_trial;
  int latency_rounds;
  Duration longest_burst;
  int burst_searches;
};

constexpr int max_warmup_trials = 4;
constexpr int extra_search_trials = 10;  // seven steps reach the lowest load, and a stall may spoil some
constexpr int loss_steps = 10;

class Suite {
 public:
  Suite(const TesterSettings& settings, TrafficTester& tester)
      : settings_(settings), timing_(settings), tester_(tester) {
    result_.warnings = tester.warnings();
    result_.line_rate = settings.line_rate;
    if (const std::optional<BitRate> speed = tester.line_rate(); speed && !settings.line_rate)
      result_.line_rate = static_cast<double>(speed->bits_per_second) / settings.traffic.mean_wire_bits();
    if (result_.line_rate || settings.max_rate)
      result_.rate_cap = std::min(result_.line_rate.value_or(HUGE_VAL), settings.max_rate.value_or(HUGE_VAL));
  }

  SuiteResult run() {
    if (settings_.has(Test::throughput) || settings_.has(Test::loss)) warm_up();
    if (settings_.has(Test::throughput)) search_throughput();
    if (settings_.has(Test::latency) && has_basis("latency")) measure_latency();
    if (settings_.has(Test::loss)) trace_loss();
    if (settings_.has(Test::back_to_back) && has_basis("back-to-back")) search_back_to_back();
    if (settings_.has(Test::fixed))
      result_.fixed = offer(Test::fixed, settings_.rate ? settings_.rate : user_limit(), settings_.trial);
    note_what_was_not_sent();
    note_lag();
    result_.ports = tester_.abilities();
    return std::move(result_);
  }

 private:
  void note_lag() {
    if (settings_.traffic.pacing != Pacing::recorded || !result_.fixed) return;
    if (const Duration behind = outcome(*result_.fixed).behind(); behind > 1ms)
      result_.warnings.push_back(fmt::format("the replay fell up to {} behind its recorded times",
                                             rounded_time(to_seconds(behind))));
  }

  void note_what_was_not_sent() {
    double frames =
        result_.fixed ? static_cast<double>(outcome(*result_.fixed).directions[0].sent) : HUGE_VAL;
    if (result_.zero_loss && result_.basis().throughput > 0)
      frames = std::min(frames, *result_.basis().throughput * to_seconds(settings_.trial));
    const TestTraffic& traffic = settings_.traffic;
    const std::size_t needed = traffic.capture ? traffic.lengths.size() : traffic.flows;
    if (frames < static_cast<double>(needed))
      result_.warnings.push_back(
          fmt::format("a trial got through only {:.0f} of the {} {}; longer trials would send them all",
                      frames, needed, traffic.capture ? "frames of the capture" : "flows"));
  }

  // The rate cap, if the user set one. A NIC needs no pacing to stay within its own line rate.
  std::optional<double> user_limit() const {
    return settings_.max_rate || settings_.line_rate ? result_.rate_cap : std::nullopt;
  }

  std::size_t offer(Test test, std::optional<double> rate, Duration duration) {
    const TrialSpec offer{rate, duration, settings_.drain, timing_.settle, test == Test::back_to_back};
    result_.trials.push_back({test, offer, tester_.offer(offer)});
    if (test != Test::back_to_back)
      top_forwarded_ = std::max(top_forwarded_, result_.trials.back().outcome.forwarding_rate());
    return result_.trials.size() - 1;
  }

  const TrialOutcome& outcome(std::size_t trial) const { return result_.trials[trial].outcome; }

  // Runs short trials at the maximum rate: a device is slow until its caches are warm and its memory paged
  // in.
  void warm_up() {
    const Test test = settings_.has(Test::throughput) ? Test::throughput : Test::loss;
    double before = 0;
    for (int look = 0; look < max_warmup_trials && (look < 2 || top_forwarded_ > 1.1 * before); ++look) {
      before = top_forwarded_;
      const TrialOutcome& seen = outcome(offer(test, result_.rate_cap, short_trial(settings_.trial)));
      top_offered_ = std::max(top_offered_, seen.offered_rate());
      testers_top_ = seen.pushed_back() || result_.rate_cap ? HUGE_VAL : top_offered_;
    }
  }

  void search_throughput() {
    const SearchGoal zero = settings_.rfc2544 ? SearchGoal{0, 0, settings_.trial, settings_.trial}
                                              : SearchGoal{0, 0.5, settings_.trial, 3 * settings_.trial};
    SearchGoal partial = zero;
    partial.loss_ratio = partial_loss_ratio;
    const std::vector<GoalResult> found = search_rates(
        std::array{partial, zero},
        {top_forwarded_, result_.rate_cap.value_or(4 * top_offered_), timing_.search_time,
         settings_.search_time ? 0 : extra_search_trials},
        [&](double load, Duration duration) { return outcome(offer(Test::throughput, load, duration)); });
    result_.partial_loss = found[0];
    result_.zero_loss = found[1];
    result_.latency_from_partial = found[1].throughput.value_or(0) == 0;
    if (result_.latency_from_partial && found[0].throughput > 0 && settings_.has(Test::latency))
      result_.warnings.emplace_back(
          "no rate was found without loss, so latency is at shares of the one with 0.5%");
    if (found[0].throughput == 0)
      result_.failure = "the search found no rate at which the loss is 0.5% or less";
    for (const GoalResult& goal : found) note_doubts(goal, &goal == found.data() ? "0.5%" : "zero");
  }

  void note_doubts(const GoalResult& goal, std::string_view loss) {
    std::string doubt;
    if (!goal.throughput) {
      doubt = "before it found a rate";
    } else if (!goal.confirmed) {
      doubt = "before a second trial confirmed its result";
    } else if (!goal.is_narrow()) {
      doubt = goal.upper_bound ? fmt::format("between {} and {}", rounded_frame_rate(*goal.lower_bound),
                                             rounded_frame_rate(*goal.upper_bound))
                               : "before a rate failed";
    }
    if (doubt.empty()) return;
    doubt = fmt::format("the search for {} loss ran out of time {}; a longer search time helps", loss, doubt);
    if (goal.throughput) {
      result_.warnings.push_back(doubt);
    } else if (result_.failure.empty()) {
      result_.failure = doubt;
    }
  }

  bool has_basis(std::string_view test) {
    if (result_.basis().throughput > 0) return true;
    result_.warnings.push_back(fmt::format("there is no throughput, so the {} test was left out", test));
    return false;
  }

  void measure_latency() {
    for (const double share : settings_.latency_shares) {
      std::vector<std::size_t>& trials = result_.latency.emplace_back();
      for (int round = 0; round < timing_.latency_rounds; ++round)
        trials.push_back(offer(Test::latency, share * *result_.basis().throughput, timing_.latency_trial));
    }
  }

  // The load that counts as 100%. Without a line rate or cap, it is `factor` times the best forwarding rate.
  double overload(double factor) const {
    return result_.rate_cap.value_or(std::min(factor * top_forwarded_, 0.9 * testers_top_));
  }

  void trace_loss() {
    const double full = overload(2);
    for (int step = loss_steps, clean = 0; step > 0 && clean < 2; --step) {
      result_.loss_curve.push_back(offer(Test::loss, full * step / loss_steps, settings_.trial));
      clean = outcome(result_.loss_curve.back()).clean() ? clean + 1 : 0;
    }
  }

  void search_back_to_back() {
    // RFC 9004 uses the throughput as the forwarding rate. For a device that stalls, that is far below the
    // rate during a burst and inflates the buffer size, so the best rate seen is used unless `rfc2544` is
    // set.
    const double forwarding = settings_.rfc2544 ? *result_.basis().throughput : top_forwarded_;
    const BurstPlan plan{overload(4), forwarding, timing_.longest_burst, timing_.burst_searches};
    if (plan.rate <= (result_.rate_cap ? 1.01 : 1.25) * forwarding) {
      result_.warnings.emplace_back(
          "the device keeps up with the fastest bursts, which fill no buffer, so the back-to-back test was "
          "left out");
      return;
    }
    result_.back_to_back = search_bursts(plan, [&](double rate, std::uint64_t frames) {
      return outcome(offer(Test::back_to_back, rate, from_seconds(static_cast<double>(frames) / rate)));
    });
  }

  const TesterSettings& settings_;
  SuiteTiming timing_;
  TrafficTester& tester_;
  SuiteResult result_;
  double top_offered_ = 1;
  double top_forwarded_ = 1;
  double testers_top_ = HUGE_VAL;  // the tester's maximum rate; infinite if it was not reached
};

}  // namespace

SuiteResult run_suite(const TesterSettings& settings, TrafficTester& tester) {
  return Suite(settings, tester).run();
}

Duration suite_duration(const TesterSettings& settings) {
  const SuiteTiming timing(settings);
  const Duration trial = settings.trial + timing.pause;
  Duration sum = 200ms;
  if (settings.has(Test::throughput) || settings.has(Test::loss))
    sum += max_warmup_trials * (short_trial(settings.trial) + timing.pause);
  if (settings.has(Test::throughput)) sum += timing.search_time;
  if (settings.has(Test::latency))
    sum +=
        std::ssize(settings.latency_shares) * timing.latency_rounds * (timing.latency_trial + timing.pause);
  if (settings.has(Test::loss)) sum += loss_steps * trial;
  if (settings.has(Test::back_to_back)) sum += (12 + 8 * timing.burst_searches) * (timing.pause + 20ms);
  if (settings.has(Test::fixed)) sum += trial;
  return sum;
}

}  // namespace linksmith::bench
