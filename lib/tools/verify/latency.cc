// The latency check: measures the one-way delay of isolated probes, without serialisation.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/units.h"
#include "tools/verify/isolated_probes.h"
#include "tools/verify/trial.h"

namespace linksmith::verify {
namespace {

constexpr double fewest_with_jitter = 20;

// The delay of one sample, or the RTT as the sum of two samples in opposite directions.
struct Finding {
  double expected = 0;
  double measured = 0;
  double tolerance = 0;
  double blur = 0;    // how much of the tolerance is due to jitter
  double excess = 0;  // the minimum measured delay, less the minimum expected delay

  void add(const TestPath& test_path) {
    const DelaySample& sample = test_path.sample;
    const TestContext& context = test_path.context();
    double uncertainty = sample.uncertainty;
    // Unexpected jitter should fail the jitter check and not this one, so widen the tolerance.
    if (shows_stray_jitter(test_path) && shows_early_probes(test_path)) {
      const double shift =
          normal_critical_value(context.alpha) / 2 / std::sqrt(static_cast<double>(sample.sorted.size()));
      uncertainty += (quantile(sample.sorted, 0.5 + shift) - quantile(sample.sorted, 0.5 - shift)) / 2;
    }
    expected += test_path.delays().delay;
    measured += sample.delay;
    blur += uncertainty;
    tolerance +=
        context.latency_tolerance + context.delay_rounding + test_path.serialisation_doubt() + uncertainty;
    excess += sample.sorted.front() - test_path.delays().at(0);
  }

  bool holds() const { return std::abs(measured - expected) <= tolerance; }
};

class LatencyTrial final : public Trial {
 public:
  explicit LatencyTrial(TestPath& test_path) : test_path_(test_path) {}

  std::optional<Check> check_without_probes() override {
    const DelayModel& model = test_path_.delays();
    const double needed =
        fewest_with_jitter / model.independence / (1 - test_path_.loss()) * isolated_interval(test_path_);
    if (model.jitter == 0 || needed <= test_path_.context().budget) return std::nullopt;
    return test_path_.check(Quantity::latency)
        .with(Verdict::skipped, needs_budget("seeing the delay through this jitter", needed));
  }

  StreamPlan plan() override {
    const double interval = isolated_interval(test_path_);
    const bool brief = !test_path_.thorough && test_path_.sample.attempt == 0;
    if (test_path_.delays().jitter > 0 || shows_stray_jitter(test_path_)) {
      const double fewest = fewest_with_jitter / test_path_.delays().independence;
      return isolated_probes(test_path_, brief ? fewest : std::max(std::min(2 / interval, 5000.0), fewest));
    }
    // Later attempts are longer, to outlast what disturbed the first.
    const double most = brief ? 7
                        : test_path_.sample.attempt > 1
                            ? 201
                            : std::clamp(test_path_.context().spare_probes / 50, 31.0, 201.0);
    return isolated_probes(test_path_, std::clamp(0.2 / interval, 3.0, most));
  }

  void observe(const StreamResult& result) override { take_sample(test_path_, result); }

  Check judge(const StreamResult& result) override {
    const DelaySample& sample = test_path_.sample;
    Check check = test_path_.check(Quantity::latency);
    if (test_path_.loss_counts().free == 0) return check.with(Verdict::skipped, no_probe_spared);
    if (result.times.empty()) return check.with(Verdict::inconclusive, "no probe arrived");
    if (sample.in_pause > 0.95)
      return check.with(Verdict::inconclusive, "the machine paused too often while probes arrived");
    if (sample.in_pause > 0.25 && sample.uncertainty > test_path_.delays().jitter / 2)
      return check.with(Verdict::inconclusive,
                        "the machine paused too often to see the delay through the jitter");
    check.probes = sample.sorted.size();

    Finding finding;
    finding.add(test_path_);
    finding.tolerance += result.clock_error;
    std::string remark;
    if (result.clock_error > 0)
      remark =
          fmt::format("the two hosts' clocks were compared to within {}", rounded_time(result.clock_error));
    if (result.clock_error > test_path_.context().latency_tolerance && finding.holds() &&
        crosses_opposite()) {
      // The clock offset cancels out in the RTT.
      finding = {.tolerance = result.clock_drift};
      finding.add(test_path_);
      finding.add(*test_path_.opposite);
      check.aspect = Aspect::round_trip;
      remark = fmt::format(
          "this is the round trip, since the two hosts' clocks could be compared only to within {}",
          rounded_time(result.clock_error));
    }
    check.expected = finding.expected;
    check.measured = finding.measured;
    check.tolerance = finding.tolerance;
    if (!finding.holds()) return judge_miss(check, finding, remark);
    if (finding.blur > test_path_.context().latency_tolerance) {
      remark += fmt::format("{}with this jitter, an error under {} could go unseen",
                            remark.empty() ? "" : "; ", rounded_time(finding.tolerance));
    }
    return check.with(Verdict::pass, remark);
  }

 private:
  // Whether the reverse path was measured in the same attempt.
  bool crosses_opposite() const {
    const TestPath* const back = test_path_.opposite;
    return back != nullptr && back->sample.attempt == test_path_.sample.attempt &&
           !back->sample.sorted.empty();
  }

  Check judge_miss(const Check& check, const Finding& finding, const std::string& remark) {
    // A busy machine only adds delay, and lets some probes through undisturbed.
    if (finding.measured > finding.expected && finding.excess <= finding.tolerance) {
      return check.with(Verdict::inconclusive,
                        "some probes were on time but most were late; the machine is busy, "
                        "or the link has more jitter than the topology says");
    }
    // Order-preserving jitter raises the delay of closely spaced probes.
    const bool crowded = isolated_interval(test_path_) > 1.5 * test_path_.sample.spacing;
    const bool agreed = previous_ && std::abs(finding.measured - *previous_) <= 2 * finding.tolerance;
    previous_ = finding.measured;
    return agreed && !crowded ? check.with(Verdict::fail, remark)
                              : check.with(Verdict::inconclusive,
                                           "no two measurements agreed; the machine is busy, or the "
                                           "link has more jitter than the topology says");
  }

  TestPath& test_path_;
  std::optional<double> previous_;
};

}  // namespace

std::unique_ptr<Trial> latency_trial(TestPath& test_path) {
  return std::make_unique<LatencyTrial>(test_path);
}

}  // namespace linksmith::verify
