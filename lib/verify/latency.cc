// How long does a lone probe take, one way and without its serialisation?
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/units.h"
#include "probe/statistics.h"
#include "verify/trial.h"

namespace linksmith {
namespace {

constexpr double fewest_with_jitter = 20;

struct Estimate {
  double delay;
  double uncertainty;  // that comes from jitter; exceeded with chance alpha
};

// `blurred` is the share of probes that was left out of `delays`.
Estimate estimate(const std::vector<double>& delays, double blurred, const Subject& subject) {
  const double jitter = subject.jitter();
  const double alpha = subject.standards().alpha;
  const auto count = static_cast<double>(delays.size());
  // Draws from a uniform jitter come close to both its edges, and their midpoint is far more exact than their
  // median. That needs the spread to be the one expected.
  const double edge = -jitter * std::log(alpha) / count;
  const auto [least, most] = std::ranges::minmax(delays);
  const double spread_error = std::abs(most - least - 2 * jitter);
  if (jitter > 0 && jitter <= to_seconds(subject.shaping().delay) && spread_error <= 2 * edge) {
    return {(least + most) / 2, edge};
  }
  // Leaving out a share of the probes can move their median by that share of the jitter.
  return {median(delays), jitter * (normal_bound(alpha) / std::sqrt(count) + blurred)};
}

class LatencyTrial final : public Trial {
 public:
  explicit LatencyTrial(Subject& subject) : subject_(subject) {}

  std::optional<Check> excuse() const override {
    const double needed = fewest_with_jitter / (1 - subject_.loss()) * interval();
    if (subject_.jitter() == 0 || needed <= subject_.standards().budget) return std::nullopt;
    return blank().with(Verdict::skipped,
                        fmt::format("seeing the delay through this jitter needs a --budget of {}",
                                    rounded_time(std::ceil(needed))));
  }

  StreamPlan plan() override {
    const double wanted = subject_.jitter() > 0 ? std::clamp(2 / interval(), fewest_with_jitter, 5000.0)
                                                : std::clamp(0.2 / interval(), 3.0, 201.0);
    const std::uint64_t count =
        subject_.probes_to_spare(wanted / (1 - subject_.loss()), subject_.standards().budget / interval());
    StreamPlan plan = subject_.stream(shortest_probe, static_cast<double>(count), interval());
    plan.timed = true;
    return plan;
  }

  Check judge(const StreamResult& result) override {
    const Tally tally = subject_.absorb(result);
    Check check = blank();
    if (tally.free == 0) return check.with(Verdict::skipped, "the patterns let no probe through");
    if (result.times.empty()) return check.with(Verdict::inconclusive, "no probe arrived");

    const double serialisation =
        subject_.shaping().burst == 0 ? subject_.bits_in(shortest_probe) / subject_.rate() : 0;
    std::vector<double> delays;
    delays.reserve(result.times.size());
    for (const ProbeTimes& times : result.times) {
      if (!times.blurred) delays.push_back(to_seconds(times.received - times.sent) - serialisation);
    }
    const double blurred = 1 - static_cast<double>(delays.size()) / static_cast<double>(result.times.size());
    if (blurred > 0.95) {
      return check.with(Verdict::inconclusive, "the machine paused too often while probes arrived");
    }
    check.probes = delays.size();
    const auto [measured, uncertainty] = estimate(delays, blurred, subject_);
    const double expected = to_seconds(subject_.shaping().delay);
    const Standards& standards = subject_.standards();
    const double tolerance = standards.latency_tolerance + uncertainty;
    check.measured = measured;
    check.tolerance = tolerance;
    if (blurred > 0.25 && uncertainty > subject_.jitter() / 2) {
      return check.with(Verdict::inconclusive,
                        "the machine paused too often to see the delay through the jitter");
    }
    if (std::abs(measured - expected) <= tolerance) {
      const bool coarse = uncertainty > standards.latency_tolerance;
      return check.with(
          Verdict::pass,
          coarse ? fmt::format("with this jitter, an error under {} could go unseen", rounded_time(tolerance))
                 : "");
    }

    // A busy machine only adds time, and lets some probes through undisturbed.
    const double bottom = std::max(expected - subject_.jitter(), 0.0) + tolerance;
    const double least = std::ranges::min(delays);
    if (measured > expected && least <= bottom) {
      return check.with(Verdict::inconclusive,
                        "some probes were on time but most were late; the machine is busy, "
                        "or the link has more jitter than the topology says");
    }
    const bool agreed = previous_ && std::abs(measured - *previous_) <= 2 * tolerance;
    previous_ = measured;
    return agreed ? check.with(Verdict::fail)
                  : check.with(Verdict::inconclusive,
                               "no two measurements agreed; the machine is busy, or the link "
                               "has more jitter than the topology says");
  }

 private:
  Check blank() const { return subject_.check(Quantity::latency); }

  // Jitter that keeps order holds a probe behind the one before, unless they are more than twice the jitter
  // apart.
  double interval() const {
    const double apart = subject_.shaping().jitter_reorders ? 0 : 2 * subject_.jitter();
    return apart + std::max(subject_.safe_interval(), 200e-6);
  }

  Subject& subject_;
  std::optional<double> previous_;
};

}  // namespace

std::unique_ptr<Trial> latency_trial(Subject& subject) { return std::make_unique<LatencyTrial>(subject); }

}  // namespace linksmith
