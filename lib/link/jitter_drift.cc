#include "link/jitter_drift.h"

#include <cmath>
#include <numbers>

namespace linksmith::inline link {
namespace {

// The delay changes by 1/3 to 2/3 of the elapsed time. Each sweep draws a new speed, so that the drift does
// not synchronise with periodic traffic.
constexpr double least_slowness = 1.5;
constexpr double most_slowness = 3;

const DriftProfile uniform_profile{{{-Distribution::scale, Distribution::scale}}};

}  // namespace

const DriftProfile& JitterDrift::profile() const noexcept {
  return distribution_ ? distribution_->drift : uniform_profile;
}

void JitterDrift::tune(const Conditions& keys) noexcept {
  const double unit =
      keys.jitter_drifts() ? static_cast<double>(keys.jitter.count()) / Distribution::scale : 0;
  if (unit == unit_ && keys.distribution == distribution_) return;
  unit_ = unit;
  distribution_ = keys.distribution;
  const double span = unit * (profile().bins.back().high - profile().bins.front().low);
  span_ = Duration(static_cast<std::int64_t>(std::ceil(span)));
  independent_from_ = {};
}

void JitterDrift::sweep_to(Time time) noexcept {
  if (!std::exchange(is_sweeping_, true)) join_sweep();
  while (until_ <= time) enter_next_bin();
}

// Enters a sweep as if at a random moment, at the value that the last packet drew. This gives the jitter the
// right distribution from the start of each packet train.
void JitterDrift::join_sweep() noexcept {
  bin_ = profile().bin_at(value_ / unit_);
  const DriftProfile::Bin& bin = profile().bins[bin_];
  level_ = uniform() * bin.reach;
  rises_ = uniform() < 0.5;
  // A slow sweep lasts longer, so a random moment is more likely to fall in one.
  constexpr double least_square = least_slowness * least_slowness;
  slowness_ = std::sqrt(least_square + uniform() * (most_slowness * most_slowness - least_square));
  const double way = std::abs(unit_ * (rises_ ? bin.high : bin.low) - value_);
  head_for_edge(slowness_ * (way + uniform() * (bin.dwell - 1) * unit_ * (bin.high - bin.low)));
}

void JitterDrift::enter_next_bin() noexcept {
  const std::vector<DriftProfile::Bin>& bins = profile().bins;
  since_ = until_;
  value_ = unit_ * (rises_ ? bins[bin_].high : bins[bin_].low);
  const std::size_t next = rises_ ? bin_ + 1 : bin_ - 1;
  if (next < bins.size() && bins[next].reach > level_) {
    bin_ = next;
  } else {
    rises_ = !rises_;
  }
  if (rises_ && bin_ == profile().mode) {
    // Steps of the golden ratio spread the levels evenly, so that a short run has the right spread too.
    level_ += std::numbers::phi - 1;
    level_ -= level_ >= 1 ? 1 : 0;
    slowness_ = least_slowness + uniform() * (most_slowness - least_slowness);
  }
  head_for_edge(slowness_ * bins[bin_].dwell * unit_ * (bins[bin_].high - bins[bin_].low));
}

void JitterDrift::head_for_edge(double duration) noexcept {
  const DriftProfile::Bin& bin = profile().bins[bin_];
  constexpr double century = 3e18;
  duration = std::clamp(std::ceil(duration), 1.0, century);
  until_ = since_ + Duration(static_cast<std::int64_t>(duration));
  slope_ = (unit_ * (rises_ ? bin.high : bin.low) - value_) / duration;
}

}  // namespace linksmith::inline link
