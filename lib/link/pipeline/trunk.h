// The rate that the VLAN links on one port share, on the way in or on the way out. Its ClassNode is the
// parent of those links' own, so they have one set of timers and one clock.
#pragma once

#include <vector>

#include "link/pipeline/class_node.h"

namespace linksmith::pipeline {

class Pipeline;

class Trunk : Immovable {
 public:
  explicit Trunk(std::uint32_t id) noexcept : id_(id) { timers_.make_main(&node_); }

  std::uint32_t id() const noexcept { return id_; }
  ClassTimers& timers() noexcept { return timers_; }
  ClassNode& node() noexcept { return node_; }
  Time clock() const noexcept { return clock_; }

  // `top` is the node of the member's own queue.
  void add(Pipeline& member, ClassNode& top);
  void remove(const Pipeline& member) noexcept;
  // Call before a member's nodes are tuned to `keys`, and set_quanta() afterwards.
  void tune(const Conditions& keys, const ClassNode& top, Time now) noexcept;
  void set_quanta() noexcept;

  // Makes the members' changes that are due by `now`, in the order of their times.
  void make_changes(Time now) noexcept {
    if (next_change_ <= now) make_due_changes(now);
  }
  void expect_change(Time time) noexcept { next_change_ = std::min(next_change_, time); }

  void advance(Time now) noexcept { timers_.advance(clock_ = std::max(clock_, now)); }
  // When `member` must be called for the trunk's sake. Only one has to be: the first to see that next step.
  Time next_step_for(const Pipeline& member) noexcept {
    if (&member != driver_ && timers_.next_step() >= driver_due_) return never;
    driver_ = &member;
    return driver_due_ = timers_.next_step();
  }

 private:
  struct Member {
    Pipeline* pipeline;
    ClassNode* top;
  };

  void make_due_changes(Time now) noexcept;

  Time clock_{};
  Time next_change_ = never;  // a lower bound
  const Pipeline* driver_ = nullptr;
  Time driver_due_ = never;
  ClassTimers timers_;
  Pacer pacer_;
  ClassNode node_{timers_, pacer_, nullptr};
  std::vector<Member> members_;
  TrunkRate keys_;
  bool has_new_shares_ = false;  // every member's quantum may have changed
  std::uint32_t id_;
};

}  // namespace linksmith::pipeline
