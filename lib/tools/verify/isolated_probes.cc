#include "tools/verify/isolated_probes.h"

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
  const double shift = (normal_critical_value(alpha) / std::sqrt(count) + sample.in_pause) / 2;
  const double middle = model.at(0.5);
  sample.delay = quantile(sample.sorted, 0.5) - (middle - model.delay);
  sample.uncertainty = std::max(model.at(0.5 + shift) - middle, middle - model.at(0.5 - shift));
}

}  // namespace

bool shows_stray_jitter(const TestPath& test_path) {
  const std::vector<double>& delays = test_path.sample.sorted;
  return delays.size() >= 8 && middle_spread(delays) > 1.4 * middle_spread(test_path.delays().sorted) +
                                                           2 * test_path.context().latency_tolerance;
}

bool shows_early_probes(const TestPath& test_path) {
  const TestContext& context = test_path.context();
  return test_path.sample.sorted.front() < test_path.delays().at(0) - context.latency_tolerance -
                                               context.delay_rounding - test_path.serialisation_doubt() -
                                               test_path.sample.clock_error;
}

double isolated_interval(const TestPath& test_path) {
  double apart = test_path.delays().spacing();
  if (shows_stray_jitter(test_path) && test_path.sample.overtaken == 0) {
    // Closely spaced probes hide much of an order-preserving jitter.
    const double widest = test_path.context().budget / 100;
    apart = std::max(
        {apart, test_path.sample.spacing, std::min(4 * middle_spread(test_path.sample.sorted), widest)});
  }
  return apart + std::max(test_path.safe_interval(), 200e-6);
}

StreamPlan isolated_probes(const TestPath& test_path, double wanted) {
  const double interval = isolated_interval(test_path);
  const std::uint64_t count =
      test_path.probes_to_spare(wanted / (1 - test_path.loss()), test_path.context().budget / interval);
  StreamPlan plan = test_path.stream(shortest_probe, static_cast<double>(count), interval);
  plan.timed = plan.one_way = true;
  if (test_path.on_lan()) plan.most_closing = 0;
  return plan;
}

void take_sample(TestPath& test_path, const StreamResult& result) {
  const double interval = isolated_interval(test_path);
  DelaySample& sample = test_path.sample = {
      .clock_error = result.clock_error, .spacing = interval, .attempt = test_path.sample.attempt + 1};
  for (const ProbeTimes& probe : result.times) {
    if (!probe.in_pause) sample.sorted.push_back(probe.transit() - test_path.serialisation());
  }
  std::ranges::sort(sample.sorted);
  sample.in_pause =
      1 - static_cast<double>(sample.sorted.size()) / std::max(static_cast<double>(result.times.size()), 1.0);
  // A host that moves packet processing to another CPU reorders one or two probes.
  const double overtaken = result.overtaken / std::max(static_cast<double>(result.times.size()), 1.0);
  const bool keeps_order =
      std::ranges::none_of(test_path.legs(), [](const Leg* leg) { return leg->shaping().jitter_reorders; });
  if (keeps_order && result.overtaken >= 3 && overtaken >= 0.02) sample.overtaken = overtaken;
  if (!sample.sorted.empty()) estimate_delay(test_path.delays(), test_path.context().alpha, sample);
}

}  // namespace linksmith::verify
