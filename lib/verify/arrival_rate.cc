#include "verify/arrival_rate.h"

#include <algorithm>
#include <vector>

#include "probe/statistics.h"

namespace linksmith {
namespace {

using Stretch = std::span<const ProbeTimes>;

constexpr std::size_t fewest_probes = 4;
// Stamps are good to a microsecond or so.
constexpr double shortest_stretch = 1e-3;

// The runs of probes that would each have waited for the one before, on the expected link.
std::vector<Stretch> busy_stretches(Stretch times, ExpectedPace expected) {
  std::vector<Stretch> stretches;
  double rested = 0;
  std::size_t first = 0;
  for (std::size_t i = 0; i < times.size(); ++i) {
    const double sent = to_seconds(times[i].sent - times.front().sent);
    if (i > 0 && rested - expected.bucket < sent) {
      stretches.push_back(times.subspan(first, i - first));
      // The first frame to wait for tokens is the first that leaves in step with the rate.
      first = expected.bucket > 0 ? i + 1 : i;
    }
    rested = std::max(rested, sent) + expected.per_probe;
  }
  stretches.push_back(times.subspan(first));
  return stretches;
}

void add_spacings(Stretch stretch, std::vector<double>& spacings) {
  const std::size_t lag = stretch.size() / 2;
  for (std::size_t i = 0; i + lag < stretch.size(); ++i) {
    spacings.push_back(to_seconds(stretch[i + lag].received - stretch[i].received) /
                       static_cast<double>(lag));
  }
}

}  // namespace

std::optional<double> arrival_spacing(Stretch times, ExpectedPace expected) {
  if (times.size() < fewest_probes) return std::nullopt;
  const std::vector<Stretch> stretches = busy_stretches(times, expected);
  const std::size_t longest = std::ranges::max(stretches, {}, &Stretch::size).size();
  std::vector<double> spacings;
  if (longest >= fewest_probes && static_cast<double>(longest) * expected.per_probe >= shortest_stretch) {
    for (const Stretch& stretch : stretches) {
      if (stretch.size() >= std::max(longest / 2, fewest_probes)) add_spacings(stretch, spacings);
    }
  } else {
    add_spacings(times, spacings);
  }
  const double spacing = median(std::move(spacings));
  return spacing > 0 ? std::optional(spacing) : std::nullopt;
}

}  // namespace linksmith
