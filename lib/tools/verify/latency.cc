// The latency check: measures the one-way delay of isolated probes, without serialisation.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include "core/units.h"
#include "tools/verify/lone_probes.h"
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

  void add(const Subject& subject) {
    const DelaySample& sample = subject.sample;
    const Terms& terms = subject.terms();
    double uncertainty = sample.uncertainty;
    // Unexpected jitter should fail the jitter check and not this one, so widen the tolerance.
    if (shows_stray_jitter(subject) && shows_early_probes(subject)) {
      const double shift =
          normal_bound(terms.alpha) / 2 / std::sqrt(static_cast<double>(sample.sorted.size()));
      uncertainty += (quantile(sample.sorted, 0.5 + shift) - quantile(sample.sorted, 0.5 - shift)) / 2;
    }
    expected += subject.delays().delay;
    measured += sample.delay;
    blur += uncertainty;
    tolerance += terms.latency_tolerance + terms.delay_rounding + subject.serialisation_doubt() + uncertainty;
    excess += sample.sorted.front() - subject.delays().at(0);
  }

  bool holds() const { return std::abs(measured - expected) <= tolerance; }
};

class LatencyTrial final : public Trial {
 public:
  explicit LatencyTrial(Subject& subject) : subject_(subject) {}

  std::optional<Check> foregone() override {
    const DelayModel& model = subject_.delays();
    const double needed =
        fewest_with_jitter / model.independence / (1 - subject_.loss()) * lone_interval(subject_);
    if (model.jitter == 0 || needed <= subject_.terms().budget) return std::nullopt;
    return subject_.check(Quantity::latency)
        .with(Verdict::skipped, needs_budget("seeing the delay through this jitter", needed));
  }

  StreamPlan plan() override {
    const double interval = lone_interval(subject_);
    const bool brief = !subject_.thorough && subject_.sample.attempt == 0;
    if (subject_.delays().jitter > 0 || shows_stray_jitter(subject_)) {
      const double fewest = fewest_with_jitter / subject_.delays().independence;
      return lone_probes(subject_, brief ? fewest : std::max(std::min(2 / interval, 5000.0), fewest));
    }
    // Later attempts are longer, to outlast what disturbed the first.
    const double most = brief ? 7
                        : subject_.sample.attempt > 1
                            ? 201
                            : std::clamp(subject_.terms().spare_probes / 50, 31.0, 201.0);
    return lone_probes(subject_, std::clamp(0.2 / interval, 3.0, most));
  }

  void observe(const StreamResult& result) override { take_sample(subject_, result); }

  Check judge(const StreamResult& result) override {
    const DelaySample& sample = subject_.sample;
    Check check = subject_.check(Quantity::latency);
    if (subject_.tally().free == 0) return check.with(Verdict::skipped, no_probe_spared);
    if (result.times.empty()) return check.with(Verdict::inconclusive, "no probe arrived");
    if (sample.blurred > 0.95)
      return check.with(Verdict::inconclusive, "the machine paused too often while probes arrived");
    if (sample.blurred > 0.25 && sample.uncertainty > subject_.delays().jitter / 2)
      return check.with(Verdict::inconclusive,
                        "the machine paused too often to see the delay through the jitter");
    check.probes = sample.sorted.size();

    Finding finding;
    finding.add(subject_);
    finding.tolerance += result.clock_error;
    std::string remark;
    if (result.clock_error > 0)
      remark =
          fmt::format("the two hosts' clocks were compared to within {}", rounded_time(result.clock_error));
    if (result.clock_error > subject_.terms().latency_tolerance && finding.holds() && crosses_opposite()) {
      // The clock offset cancels out in the RTT.
      finding = {.tolerance = result.clock_drift};
      finding.add(subject_);
      finding.add(*subject_.opposite);
      check.aspect = Aspect::round_trip;
      remark = fmt::format(
          "this is the round trip, since the two hosts' clocks could be compared only to within {}",
          rounded_time(result.clock_error));
    }
    check.expected = finding.expected;
    check.measured = finding.measured;
    check.tolerance = finding.tolerance;
    if (!finding.holds()) return judge_miss(check, finding, remark);
    if (finding.blur > subject_.terms().latency_tolerance) {
      remark += fmt::format("{}with this jitter, an error under {} could go unseen",
                            remark.empty() ? "" : "; ", rounded_time(finding.tolerance));
    }
    return check.with(Verdict::pass, remark);
  }

 private:
  // Whether the reverse path was measured in the same attempt.
  bool crosses_opposite() const {
    const Subject* const back = subject_.opposite;
    return back != nullptr && back->sample.attempt == subject_.sample.attempt && !back->sample.sorted.empty();
  }

  Check judge_miss(const Check& check, const Finding& finding, const std::string& remark) {
    // A busy machine only adds delay, and lets some probes through undisturbed.
    if (finding.measured > finding.expected && finding.excess <= finding.tolerance) {
      return check.with(Verdict::inconclusive,
                        "some probes were on time but most were late; the machine is busy, "
                        "or the link has more jitter than the topology says");
    }
    // Order-preserving jitter raises the delay of closely spaced probes.
    const bool crowded = lone_interval(subject_) > 1.5 * subject_.sample.spacing;
    const bool agreed = previous_ && std::abs(finding.measured - *previous_) <= 2 * finding.tolerance;
    previous_ = finding.measured;
    return agreed && !crowded ? check.with(Verdict::fail, remark)
                              : check.with(Verdict::inconclusive,
                                           "no two measurements agreed; the machine is busy, or the "
                                           "link has more jitter than the topology says");
  }

  Subject& subject_;
  std::optional<double> previous_;
};

}  // namespace

std::unique_ptr<Trial> latency_trial(Subject& subject) { return std::make_unique<LatencyTrial>(subject); }

}  // namespace linksmith::verify
