// Delta debugging: takes impairments away for as long as the test still fails.
//
// Positions count packets, not what is in them. So taking away a loss, and with it a retransmission, makes
// every later position name another packet. Besides taking some away, it therefore tries to move the later
// ones up.
#pragma once

#include <functional>
#include <set>

#include "tools/shrink/impairments.h"

namespace linksmith::shrink {

class Reducer {
 public:
  // Runs the test once, and tells whether it failed. It may throw, which leaves smallest() as it was.
  using Test = std::function<bool(const Impairments&)>;

  // A set fails if the test fails `confirmations` times with it before it has passed once; or, once the test
  // has been seen to do both with one set, before it has passed as often.
  Reducer(const std::vector<Track>& tracks, Test test, unsigned confirmations, bool is_flaky)
      : tracks_(tracks), test_(std::move(test)), confirmations_(confirmations), is_flaky_(is_flaky) {}

  // False if `start` itself does not fail. Otherwise, none of smallest() can be taken away in the end.
  bool reduce(const Impairments& start);

  const std::optional<Impairments>& smallest() const noexcept { return smallest_; }
  bool is_flaky() const noexcept { return is_flaky_; }

 private:
  bool accept(const std::optional<Impairments>& candidate, bool patiently = false);
  bool remove_run(std::size_t first, std::size_t count);
  bool remove_runs(std::size_t length);
  bool remove_and_move_others(std::size_t index);
  // Those of that counter after `position` come `by` earlier. Nothing if that changes nothing, or cannot be.
  std::optional<Impairments> moved_up(Impairments set, std::optional<std::size_t> counter,
                                      std::uint64_t position, std::uint64_t by) const;
  Impairments without(std::size_t first, std::size_t count) const;

  const std::vector<Track>& tracks_;
  Test test_;
  unsigned confirmations_;
  bool is_flaky_;
  std::optional<Impairments> smallest_;
  Impairments current_;
  std::set<Impairments> passed_;
};

}  // namespace linksmith::shrink
