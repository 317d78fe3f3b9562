#include "tools/verify/arrival_rate.h"

#include <algorithm>
#include <vector>

#include "core/statistics/hypothesis_tests.h"

namespace linksmith::verify {
namespace {

using Stretch = std::span<const ProbeTimes>;

constexpr std::size_t fewest_probes = 4;
// Timestamps are accurate to about a microsecond.
constexpr double shortest_span = 0.5e-3;

// The busy periods: runs of probes that would each have queued behind the previous one on the expected link.
std::vector<Stretch> busy_stretches(Stretch times, ExpectedPace expected) {
  std::vector<Stretch> stretches;
  double rested = 0;
  std::size_t first = 0;
  for (std::size_t i = 0; i < times.size(); ++i) {
    const double sent = to_seconds(times[i].sent - times.front().sent);
    if (i > 0 && rested - expected.bucket < sent) {
      stretches.push_back(times.subspan(first, i - first));
      // The first frame to wait for tokens is the first whose departure the rate determines.
      first = expected.bucket > 0 ? i + 1 : i;
    }
    rested = std::max(rested, sent) + expected.per_probe;
  }
  stretches.push_back(times.subspan(first));
  return stretches;
}

struct Spans {
  std::vector<double> spacings;
  std::vector<double> probes;
};

// Pairs each unblurred arrival in the first half with one in the second half, if they are at least `least`
// probes apart.
void add_spacings(Stretch stretch, double least, Spans& spans) {
  std::vector<std::size_t> sharp;
  for (std::size_t i = 0; i < stretch.size(); ++i) {
    if (!stretch[i].in_pause) sharp.push_back(i);
  }
  const std::size_t lag = sharp.size() / 2;
  for (std::size_t i = 0; lag != 0 && i + lag < sharp.size(); ++i) {
    const auto probes = static_cast<double>(sharp[i + lag] - sharp[i]);
    const Duration span = stretch[sharp[i + lag]].received - stretch[sharp[i]].received;
    if (probes < least) continue;
    spans.spacings.push_back(to_seconds(span) / probes);
    spans.probes.push_back(probes);
  }
}

}  // namespace

std::optional<Spacing> arrival_spacing(Stretch times, std::size_t first, ExpectedPace expected) {
  if (times.size() < first + fewest_probes) return std::nullopt;
  std::vector<Stretch> stretches = busy_stretches(times, expected);
  times = times.subspan(first);
  for (Stretch& stretch : stretches)
    stretch = stretch.subspan(static_cast<std::size_t>(
        std::clamp<std::ptrdiff_t>(times.data() - stretch.data(), 0, std::ssize(stretch))));
  const std::size_t longest = std::ranges::max(stretches, {}, &Stretch::size).size();
  Spans spans;
  std::vector<double>& spacings = spans.spacings;
  for (const Stretch& stretch : stretches) {
    if (stretch.size() >= std::max(longest / 2, fewest_probes))
      add_spacings(stretch, shortest_span / expected.per_probe, spans);
  }
  const bool while_busy = !spacings.empty();
  if (!while_busy) add_spacings(times, static_cast<double>(times.size()) / 8, spans);
  std::ranges::sort(spacings);
  const double seconds = spacings.empty() ? 0 : quantile(spacings, 0.5);
  if (seconds <= 0) return std::nullopt;
  const double window = 2 * seconds * std::min(median(spans.probes), static_cast<double>(spacings.size()));
  return Spacing{seconds, while_busy, (quantile(spacings, 0.9) - quantile(spacings, 0.1)) / seconds, window};
}

std::optional<double> unbroken_spacing(Stretch times, std::size_t lag, double agreement) {
  std::vector<double> spacings;
  for (std::size_t i = 0; i + lag < times.size(); ++i) {
    if (!times[i].in_pause && !times[i + lag].in_pause)
      spacings.push_back(to_seconds(times[i + lag].received - times[i].received) / static_cast<double>(lag));
  }
  std::ranges::sort(spacings);
  const std::size_t quorum = std::max(spacings.size() / 3, fewest_probes);
  for (std::size_t first = 0; first + quorum <= spacings.size(); ++first) {
    if (spacings[first + quorum - 1] > spacings[first] * (1 + agreement)) continue;
    // Take the median of all spans that are too close to this cluster to contain a lost probe.
    const double middle = spacings[first + quorum / 2];
    const double reach = middle * std::min(0.5 / static_cast<double>(lag), 4 * agreement);
    const double spacing = median({std::ranges::lower_bound(spacings, middle - reach),
                                   std::ranges::upper_bound(spacings, middle + reach)});
    return spacing > 0 ? std::optional(spacing) : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace linksmith::verify
