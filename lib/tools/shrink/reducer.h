// Delta debugging: removes impairments for as long as the test still fails.
//
// A position is a packet's number, whatever the packet contains. Removing a loss also removes a
// retransmission, so every later position then refers to a different packet. The reducer therefore also tries
// shifting the later impairments to earlier positions.
#pragma once

#include <functional>
#include <set>

#include "tools/shrink/impairments.h"

namespace linksmith::shrink {

class Reducer {
 public:
  // Runs the test once, and returns whether it failed. If it throws, smallest() is unchanged.
  using Test = std::function<bool(const Impairments&)>;

  // A set of impairments counts as failing if the test fails `confirmations` times before it passes once. For
  // a flaky test (one that has passed and failed on the same set), before it passes that many times.
  Reducer(const std::vector<Track>& tracks, Test test, unsigned confirmations, bool is_flaky)
      : tracks_(tracks), test_(std::move(test)), confirmations_(confirmations), is_flaky_(is_flaky) {}

  // Returns false if `start` does not fail. Otherwise, no single impairment can be removed from smallest().
  bool reduce(const Impairments& start);

  const std::optional<Impairments>& smallest() const noexcept { return smallest_; }
  bool is_flaky() const noexcept { return is_flaky_; }

 private:
  bool accept(const std::optional<Impairments>& candidate, bool patiently = false);
  bool remove_run(std::size_t first, std::size_t count);
  bool remove_runs(std::size_t length);
  bool remove_and_move_others(std::size_t index);
  // Shifts the impairments of `counter` that follow `position` earlier by `by`. Returns nullopt if none
  // moves, or if the result would be invalid.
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
