// The jitter check: measures the spread of the delays of isolated probes. It reports the jitter that would
// give this spread in the expected distribution, or in a uniform one if no jitter is expected.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/units.h"
#include "tools/verify/isolated_probes.h"
#include "tools/verify/trial.h"

namespace linksmith::verify {
namespace {

// Sample sizes. The usual one gives the jitter to within about 20%; the least one detects a doubled jitter.
constexpr double usual_sample = 200;
constexpr double least_sample = 40;

class JitterTrial final : public Trial {
 public:
  explicit JitterTrial(TestPath& test_path) : test_path_(test_path), model_(test_path.delays()) {}

  std::optional<Check> check_without_probes() override {
    if (test_path_.exempt()) return blank().with(Verdict::skipped, probes_are_exempt);
    const double worth = model_.independence * (1 - test_path_.loss()) / isolated_interval(test_path_);
    if (model_.jitter > 0 && least_sample / worth > test_path_.context().budget)
      return blank().with(Verdict::skipped, needs_budget("measuring this jitter", least_sample / worth));
    // The latency check's sample may be large enough.
    const double enough = model_.jitter > 0 ? 0.75 * wanted() : 3;
    if (static_cast<double>(test_path_.sample.sorted.size()) < enough) return std::nullopt;
    const Check check = judge_sample();
    return check.verdict == Verdict::pass ? std::optional(check) : std::nullopt;
  }

  StreamPlan plan() override {
    const bool spread = model_.jitter > 0 || shows_stray_jitter(test_path_);
    return isolated_probes(
        test_path_, spread ? wanted() : std::clamp(0.2 / isolated_interval(test_path_), 3.0, usual_sample));
  }

  Check judge(const StreamResult& result) override {
    take_sample(test_path_, result);
    if (test_path_.loss_counts().free == 0) return blank().with(Verdict::skipped, no_probe_spared);
    const double count = static_cast<double>(test_path_.sample.sorted.size()) * model_.independence;
    if (count < (model_.jitter > 0 ? least_sample / 2 : 2) || test_path_.sample.in_pause > 0.95) {
      return blank().with(Verdict::inconclusive, result.times.size() < 2
                                                     ? "too few probes arrived"
                                                     : "the machine paused too often while probes arrived");
    }
    return judge_sample();
  }

 private:
  Check blank() const { return test_path_.check(Quantity::jitter); }

  // Non-uniform distributions have softer edges, and so need twice the probes.
  double wanted() const { return usual_sample * (model_.even ? 1 : 2) / model_.independence; }

  Check judge_sample() {
    const DelaySample& sample = test_path_.sample;
    const TestContext& context = test_path_.context();
    // If no jitter is expected, ignore the slowest quarter, which a busy machine may have delayed.
    // Non-uniform distributions have long tails, so they use inner quantiles too.
    const double low = model_.even ? 0.1 : 0.15;
    const double high = model_.jitter > 0 && (model_.even || model_.at(0.6) == 0) ? 0.9 : 0.75;
    const auto spread = [&](std::span<const double> sorted, double wider) {
      return quantile(sorted, high + wider) - quantile(sorted, low - wider);
    };
    const double per_spread =
        model_.jitter > 0 ? model_.jitter / std::max(spread(model_.sorted, 0), 1e-12) : 0.5 / (high - low);
    // The share of probes between two quantiles is binomial.
    const double between = high - low;
    const double wider = normal_critical_value(context.alpha) / 2 *
                         std::sqrt(between * (1 - between) /
                                   (static_cast<double>(sample.sorted.size()) * model_.independence));
    const double slack = context.latency_tolerance + context.jitter_tolerance * model_.jitter;
    const double least = per_spread * spread(model_.sorted, -wider) - slack;
    const double most = per_spread * spread(model_.sorted, wider) + slack;
    const double measured = per_spread * spread(sample.sorted, 0);

    Check check = blank();
    check.measured = measured;
    check.tolerance = measured < model_.jitter ? model_.jitter - least : most - model_.jitter;
    check.probes = sample.sorted.size();
    if (sample.overtaken > 0) {
      return check.with(std::exchange(overtaken_before_, true) ? Verdict::fail : Verdict::inconclusive,
                        fmt::format("{} of the probes came out of order", rounded_percent(sample.overtaken)));
    }
    if (measured >= least && measured <= most) return check.with(Verdict::pass);
    const bool too_wide = measured > most;
    const bool crowded = isolated_interval(test_path_) > 1.5 * sample.spacing;
    if (too_wide && !shows_early_probes(test_path_) && !(context.sees_pauses && sample.in_pause < 0.25)) {
      return check.with(Verdict::inconclusive,
                        "some probes were late; the machine or the network is busy, or the link "
                        "has more jitter than the topology says");
    }
    const bool agreed = previous_ &&
                        std::abs(measured - *previous_) <= 0.3 * std::max(measured, model_.jitter) &&
                        (*previous_ > model_.jitter) == too_wide;
    previous_ = measured;
    return agreed && !crowded ? check.with(Verdict::fail) : check.with(Verdict::inconclusive, no_agreement);
  }

  TestPath& test_path_;
  const DelayModel& model_;
  std::optional<double> previous_;
  bool overtaken_before_ = false;
};

}  // namespace

std::unique_ptr<Trial> jitter_trial(TestPath& test_path) { return std::make_unique<JitterTrial>(test_path); }

}  // namespace linksmith::verify
