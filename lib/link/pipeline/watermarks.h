// How far each shard of a direction has come: the time before which it will admit no more frames.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>

#include "core/immovable.h"
#include "core/prefetch.h"
#include "core/quantities.h"

namespace linksmith::pipeline {

// Thread-safe. A shard that has published nothing holds nobody up.
class Watermarks : Immovable {
 public:
  static constexpr std::size_t most_shards = 64;

  // Returns the new shard's number.
  std::size_t join() noexcept { return count_.fetch_add(1); }
  void publish(std::size_t shard, Time time) noexcept {
    marks_[shard].time.store(time, std::memory_order_release);
  }
  Time earliest_except(std::size_t shard) const noexcept {
    Time earliest = never;
    for (std::size_t other = count_.load(std::memory_order_relaxed); other-- != 0;) {
      if (other != shard) earliest = std::min(earliest, marks_[other].time.load(std::memory_order_acquire));
    }
    return earliest;
  }

 private:
  struct alignas(cache_line) Mark {
    std::atomic<Time> time = never;
  };

  std::array<Mark, most_shards> marks_;
  std::atomic<std::size_t> count_ = 0;
};

}  // namespace linksmith::pipeline
