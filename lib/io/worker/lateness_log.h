// A direction's lateness histogram, with a small buffer of samples in front of it. With thousands of
// directions, updating the histogram for every frame would miss both the cache and the TLB.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <utility>

#include "core/statistics/histogram.h"

namespace linksmith::inline worker {

class LatenessLog {
 public:
  explicit LatenessLog(Histogram& histogram) noexcept : histogram_(histogram) {}

  void add(Duration lateness) noexcept {
    max_ = std::max(max_, lateness);
    recent_[count_++] = static_cast<std::uint16_t>(Histogram::bucket_of(lateness));
    if (count_ == recent_.size()) histogram();
  }

  // Flushes the buffered samples, and returns the histogram.
  Histogram& histogram() noexcept {
    if (count_ != 0) histogram_.add_buckets(std::span(recent_).first(std::exchange(count_, 0)), max_);
    return histogram_;
  }

 private:
  Histogram& histogram_;
  Duration max_{};
  std::uint16_t count_ = 0;
  std::array<std::uint16_t, 35> recent_{};
};

}  // namespace linksmith::inline worker
