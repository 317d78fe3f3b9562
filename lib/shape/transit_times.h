// How long a direction's frames wait in its queue, and the delay that they are then given.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>

#include "base/histogram.h"

namespace linksmith {

struct Transit {
  Duration median_wait{};  // an upper bound, within about 3%
  Duration longest_wait{};
  std::optional<Duration> mean_delay{};  // without jitter; nothing until a frame has had one
};

// The longest wait is exact. The rest come from the first frames and a sample of the later ones, since a
// histogram of every frame would slow the packet path.
class TransitTimes {
 public:
  // What each frame touches. A loop works on a copy, which can stay in registers.
  struct Tally {
    Duration longest{};
    std::uint64_t until_sample = 1;
  };

  // `delay` is a Duration, or a function that works one out for the few frames that need it.
  void add(Duration wait, const auto& delay) noexcept { add(tally, wait, delay); }
  void add(Tally& copy, Duration wait, const auto& delay) noexcept {
    copy.longest = std::max(copy.longest, wait);
    if (--copy.until_sample == 0) [[unlikely]] {
      if constexpr (std::is_invocable_v<decltype(delay)>) {
        copy.until_sample = sample(wait, delay());
      } else {
        copy.until_sample = sample(wait, delay);
      }
    }
  }

  Transit figures() const noexcept {
    if (samples_->frames == 0) return {};
    return {samples_->waits.quantile(0.5), tally.longest,
            Duration(static_cast<std::int64_t>(samples_->delays / samples_->frames))};
  }

  Tally tally;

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

  std::unique_ptr<Samples> samples_ = std::make_unique<Samples>();
};

}  // namespace linksmith
