// The lateness of one direction or of several, gathered from their workers.
#pragma once

#include <algorithm>
#include <memory>

#include "core/statistics/histogram.h"
#include "model/result/run_result.h"

namespace linksmith::inline worker {

class LatenessHistograms {
 public:
  // `joining` is null, or a shard's Direction::join_lateness().
  void add(const Histogram& leaving, const Histogram* joining) {
    leaving_ += leaving;
    if (joining == nullptr) return;
    if (!joining_) joining_ = std::make_unique<Histogram>();
    *joining_ += *joining;
  }
  void add(const LatenessHistograms& other) { add(other.leaving_, other.joining_.get()); }

  // For a spread direction, these are upper bounds on the lateness of joining and leaving together.
  Lateness figures() const noexcept { return figures_of(leaving_, joining_.get()); }
  Lateness figures_since(const LatenessHistograms& earlier) const noexcept {
    const Histogram leaving = leaving_.since(earlier.leaving_);
    if (!earlier.joining_) return figures_of(leaving, joining_.get());
    const Histogram joining = joining_->since(*earlier.joining_);
    return figures_of(leaving, &joining);
  }

 private:
  static Lateness figures_of(const Histogram& leaving, const Histogram* joining) noexcept {
    if (joining == nullptr) return {leaving.quantile(0.5), leaving.quantile(0.99), leaving.max()};
    // Different frames may be late in each way, so the two tails together must be no more than `tail`.
    const auto bound = [&](double tail) {
      constexpr int steps = 20;
      Duration least = leaving.max() + joining->max();
      for (int step = 0; step <= steps; ++step) {
        const double part = tail * step / steps;
        least = std::min(least, leaving.quantile(1 - part) + joining->quantile(1 - (tail - part)));
      }
      return least;
    };
    return {bound(0.5), bound(0.01), leaving.max() + joining->max()};
  }

  Histogram leaving_;
  std::unique_ptr<Histogram> joining_;
};

}  // namespace linksmith::inline worker
