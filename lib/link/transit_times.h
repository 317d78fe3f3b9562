// How long a direction's frames wait in its queue, and the delay that they are then given.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>

#include "core/statistics/histogram.h"

namespace linksmith::inline link {

struct Transit {
  Duration median_wait{};  // an upper bound, within about 3%
  Duration longest_wait{};
  std::optional<Duration> mean_delay{};  // without jitter; nothing until a frame has had one
};

// The longest wait is exact. The rest come from the first frames and a sample of the later ones, since a
// histogram of every frame would slow the packet path.
class TransitTimes {
 public:
  // How many frames there are up to the next that is sampled.
  std::uint64_t until_sample() const noexcept { return until_sample_; }

  // For the last of so many frames, at most, none of which waited longer. `delay` works out that frame's.
  void add(Duration wait, std::uint64_t frames, const auto& delay) noexcept {
    longest_ = std::max(longest_, wait);
    until_sample_ -= frames;
    if (until_sample_ == 0) [[unlikely]] {
      until_sample_ = sample(wait, delay());
    }
  }

  Transit figures() const noexcept {
    if (samples_->frames == 0) return {};
    return {samples_->waits.quantile(0.5), longest_,
            Duration(static_cast<std::int64_t>(samples_->delays / samples_->frames))};
  }

 private:
  struct Samples {
    std::uint64_t frames = 0;  // that they stand for
    Wide delays = 0;
    Histogram waits;
  };

  // Returns the frames until the next.
  [[gnu::noinline]] std::uint64_t sample(Duration wait, Duration delay) noexcept {
    constexpr std::uint64_t all_until = 512;
    constexpr std::uint64_t stride = 61;  // a prime, so that it keeps no step with bursts
    const std::uint64_t weight = samples_->frames < all_until ? 1 : stride;
    samples_->waits.add(std::max(wait, Duration::zero()), weight);
    samples_->delays += Wide{static_cast<std::uint64_t>(delay.count())} * weight;
    samples_->frames += weight;
    return samples_->frames < all_until ? 1 : stride;
  }

  Duration longest_{};
  std::uint64_t until_sample_ = 1;
  std::unique_ptr<Samples> samples_ = std::make_unique<Samples>();
};

}  // namespace linksmith::inline link
