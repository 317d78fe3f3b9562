// The changes that clients have made to a running network, for its result.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "model/result/run_result.h"

namespace linksmith::inline control {

// Counts every change, but stores only the earliest ones, up to a limit.
class ChangeHistory {
 public:
  void note(LiveChange change) {
    constexpr std::uint64_t most_kept = 1000;
    // Limit the bytes too: each change lists all of its direction's keys, including long patterns.
    constexpr std::uint64_t most_bytes = 16 * mebibyte;
    bytes_ += change.what.size();
    if (++count_ <= most_kept && bytes_ <= most_bytes) first_.push_back(std::move(change));
  }

  const std::vector<LiveChange>& first() const noexcept { return first_; }
  std::uint64_t count() const noexcept { return count_; }

 private:
  std::vector<LiveChange> first_;
  std::uint64_t count_ = 0;
  std::uint64_t bytes_ = 0;
};

}  // namespace linksmith::inline control
