// The counts of positions that the shards of a direction share: the direction's, each rule's, and those of
// the patterns that filter packets. A shard claims a range of each for a whole burst.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/prefetch.h"
#include "core/spin_lock.h"
#include "link/pipeline/record.h"

namespace linksmith::pipeline {

class alignas(cache_line) PositionCounters : Immovable {
 public:
  static constexpr std::size_t most_patterns = 4096;

  static constexpr std::size_t of_direction = 0;
  static constexpr std::size_t of_rule(std::uint16_t id) noexcept { return 1U + id; }
  static constexpr std::size_t of_pattern(std::uint16_t number) noexcept { return tag::rule_ids + number; }

  // One shard's access. Shards reach a rewind at slightly different moments, so the counts from before the
  // latest one are kept for those that have not reached it.
  struct User {
    PositionCounters* counters = nullptr;
    std::uint64_t rewinds = 0;
  };

  // Holds the lock while it lives.
  class Claims : Immovable {
   public:
    explicit Claims(const User& user) noexcept : all_(*user.counters), side_(user.rewinds % 2) {
      all_.lock_.lock();
      if (user.rewinds > all_.rewinds_) [[unlikely]] {
        all_.rewinds_ = user.rewinds;
        for (auto& sides : all_.counts_) sides[side_] = 0;
      }
      is_stale_ = user.rewinds + 1 < all_.rewinds_;
    }
    ~Claims() { all_.lock_.unlock(); }

    // Claims `count` positions, and returns the position before them. `own` is the shard's last position.
    std::uint64_t take(std::size_t counter, std::uint64_t own, std::uint64_t count) const noexcept {
      if (is_stale_) return own;
      std::uint64_t& last = all_.counts_[counter][side_];
      own = std::max(own, last);
      last = own + count;
      return own;
    }
    void set(std::size_t counter, std::uint64_t last) const noexcept { all_.counts_[counter][side_] = last; }

   private:
    PositionCounters& all_;
    std::size_t side_;
    bool is_stale_;
  };

  // Covers the direction's count and those of its first rules.
  void prefetch(std::size_t rules) const noexcept {
    prefetch_for_writing(this, (std::min<std::size_t>(rules, 30) + 2) * sizeof counts_[0]);
  }

 private:
  SpinLock lock_;
  std::uint64_t rewinds_ = 0;
  std::array<std::array<std::uint64_t, 2>, 1 + tag::rule_ids + most_patterns> counts_{};
};

}  // namespace linksmith::pipeline
