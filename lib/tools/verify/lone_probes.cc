#include "tools/verify/lone_probes.h"

#include <algorithm>
#include <cmath>

namespace linksmith::verify {
namespace {

double middle_spread(std::span<const double> sorted) {
  return quantile(sorted, 0.75) - quantile(sorted, 0.1);
}

// The error exceeds the sample's `uncertainty` with probability alpha.
void estimate_delay(const DelayModel& model, double alpha, DelaySample& sample) {
  const double count = static_cast<double>(sample.sorted.size()) * model.independence;
  // Samples of uniform jitter come close to both limits, so their midrange is far more precise than their
  // median. This holds only if the spread is the expected one.
  const double edge = -model.jitter * std::log(alpha) / count;
  const double spread = sample.sorted.back() - sample.sorted.front();
  if (model.jitter > 0 && model.even && std::abs(spread - model.range()) <= 2 * edge) {
    sample.delay = sample.sorted.front() + spread / 2;
    sample.uncertainty = edge;
    return;
  }
  // Omitting a fraction of the probes can shift the median's quantile by half that fraction.
  const double shift = (normal_bound(alpha) / std::sqrt(count) + sample.blurred) / 2;
  const double middle = model.at(0.5);
  sample.delay = quantile(sample.sorted, 0.5) - (middle - model.delay);
  sample.uncertainty = std::max(model.at(0.5 + shift) - middle, middle - model.at(0.5 - shift));
}

}  // namespace

bool shows_stray_jitter(const Subject& subject) {
  const std::vector<double>& delays = subject.sample.sorted;
  return delays.size() >= 8 && middle_spread(delays) > 1.4 * middle_spread(subject.delays().sorted) +
                                                           2 * subject.terms().latency_tolerance;
}

bool shows_early_probes(const Subject& subject) {
  const Terms& terms = subject.terms();
  return subject.sample.sorted.front() < subject.delays().at(0) - terms.latency_tolerance -
                                             terms.delay_rounding - subject.serialisation_doubt() -
                                             subject.sample.clock_error;
}

double lone_interval(const Subject& subject) {
  double apart = subject.delays().spacing();
  if (shows_stray_jitter(subject) && subject.sample.overtaken == 0) {
    // Closely spaced probes hide much of an order-preserving jitter.
    const double widest = subject.terms().budget / 100;
    apart =
        std::max({apart, subject.sample.spacing, std::min(4 * middle_spread(subject.sample.sorted), widest)});
  }
  return apart + std::max(subject.safe_interval(), 200e-6);
}

StreamPlan lone_probes(const Subject& subject, double wanted) {
  const double interval = lone_interval(subject);
  const std::uint64_t count =
      subject.probes_to_spare(wanted / (1 - subject.loss()), subject.terms().budget / interval);
  StreamPlan plan = subject.stream(shortest_probe, static_cast<double>(count), interval);
  plan.timed = plan.one_way = true;
  if (subject.on_lan()) plan.most_closing = 0;
  return plan;
}

void take_sample(Subject& subject, const StreamResult& result) {
  const double interval = lone_interval(subject);
  DelaySample& sample = subject.sample = {
      .clock_error = result.clock_error, .spacing = interval, .attempt = subject.sample.attempt + 1};
  for (const ProbeTimes& probe : result.times) {
    if (!probe.blurred) sample.sorted.push_back(probe.transit() - subject.serialisation());
  }
  std::ranges::sort(sample.sorted);
  sample.blurred =
      1 - static_cast<double>(sample.sorted.size()) / std::max(static_cast<double>(result.times.size()), 1.0);
  // A host that moves packet processing to another CPU reorders one or two probes.
  const double overtaken = result.overtaken / std::max(static_cast<double>(result.times.size()), 1.0);
  const bool keeps_order =
      std::ranges::none_of(subject.legs(), [](const Leg* leg) { return leg->shaping().jitter_reorders; });
  if (keeps_order && result.overtaken >= 3 && overtaken >= 0.02) sample.overtaken = overtaken;
  if (!sample.sorted.empty()) estimate_delay(subject.delays(), subject.terms().alpha, sample);
}

}  // namespace linksmith::verify
