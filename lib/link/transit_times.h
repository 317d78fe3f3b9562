// Statistics on a direction's queueing delay, and on the delay that frames get after the queue.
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
  std::optional<Duration> mean_delay{};  // without jitter; nullopt until the first frame is sampled
};

// The longest wait is exact. The median and the mean use the first frames and a sample of later ones, since a
// histogram of every frame would slow the packet path.
class TransitTimes {
 public:
  // The number of frames up to and including the next sampled one.
  std::uint64_t until_sample() const noexcept { return until_sample_; }

  // Adds `frames` frames, at most until_sample(). `wait` is the last frame's, and must be the longest.
  // `delay()` returns that frame's delay, and is called only if the frame is sampled.
  void add(Duration wait, std::uint64_t frames, const auto& delay) noexcept {
    longest_ = std::max(longest_, wait);
    until_sample_ -= frames;
    if (until_sample_ == 0) [[unlikely]] {
      until_sample_ = sample(wait, delay());
    }
  }

  // For the figures of several shards.
  void operator+=(const TransitTimes& other) noexcept {
    longest_ = std::max(longest_, other.longest_);
    samples_->frames += other.samples_->frames;
    samples_->delays += other.samples_->delays;
    samples_->waits += other.samples_->waits;
  }

  Transit figures() const noexcept {
    if (samples_->frames == 0) return {};
    return {samples_->waits.quantile(0.5), longest_,
            Duration(static_cast<std::int64_t>(samples_->delays / samples_->frames))};
  }

 private:
  struct Samples {
    std::uint64_t frames = 0;  // the number of frames that the samples represent
    Uint128 delays = 0;
    Histogram waits;
  };

  // Returns the number of frames until the next sample.
  [[gnu::noinline]] std::uint64_t sample(Duration wait, Duration delay) noexcept {
    constexpr std::uint64_t all_until = 512;
    constexpr std::uint64_t stride = 61;  // a prime, so that sampling does not synchronise with bursts
    const std::uint64_t weight = samples_->frames < all_until ? 1 : stride;
    samples_->waits.add(std::max(wait, Duration::zero()), weight);
    samples_->delays += Uint128{static_cast<std::uint64_t>(delay.count())} * weight;
    samples_->frames += weight;
    return samples_->frames < all_until ? 1 : stride;
  }

  Duration longest_{};
  std::uint64_t until_sample_ = 1;
  std::unique_ptr<Samples> samples_ = std::make_unique<Samples>();
};

}  // namespace linksmith::inline link
