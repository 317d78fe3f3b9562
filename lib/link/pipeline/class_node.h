// Serves a queue that shares a rate with others: a class, or a link that has classes.
//
// A frame passes each node from its own up to the root, and each node's pacer is charged for it. It is not
// serialised twice: a node offers the frame to its parent just early enough for both to finish together.
//
// A node that waits for its parent falls behind its own rate, and may make up for `most_lag_` of that. While
// it is far enough behind to finish any frame in time, it chooses its frame only when the parent asks for
// one. So a frame of high priority waits only for frames that are really being sent.
#pragma once

#include "link/pipeline/class_timers.h"
#include "link/pipeline/pacer.h"
#include "link/pipeline/record.h"
#include "link/pipeline/round_robin.h"

namespace linksmith::pipeline {

class Queue;

class ClassNode final : public ClassTimer, Turn, Immovable {
 public:
  struct Frame {
    Record* record = nullptr;
    Queue* origin = nullptr;
    Time done{};  // when all nodes that it has passed have finished sending it
    std::uint32_t length = 0;
  };

  // `queue` is null for a trunk, which has only children. The arguments must outlive the node.
  ClassNode(ClassTimers& timers, Pacer& pacer, Queue* queue) noexcept
      : pacer_(pacer), queue_(queue), timers_(timers) {}
  ~ClassNode() override;

  // The node's own queue has frames. serve() or wake() must follow.
  void note_backlog(Time now) noexcept {
    if (!own_.is_active()) add(own_, now);
  }
  // Starts sending, if the node was idle.
  // NOLINTNEXTLINE(misc-no-recursion): as deep as the classes are nested
  void poke(Time now) noexcept {
    if (!is_active() && due == never && held_.record == nullptr)
      timers_.is_main(*this) ? wake(now) : expire(now);
  }
  void serve(Time now) noexcept {
    poke(now);
    timers_.advance(now);
  }
  // Makes the node look again at what it can do, once the timers are next advanced.
  void wake(Time now) noexcept { timers_.set(*this, now); }
  // Call after the pacer has been retuned.
  void repace(Time now) noexcept;

  // Whether a change of rate makes no difference until the next frame.
  bool is_idle_at(Time now) const noexcept {
    return held_.record == nullptr && turns_.empty() && pacer_.is_idle_at(now);
  }
  // Whether a frame that arrives now is dequeued at once.
  bool is_free(Time now, std::uint32_t length) noexcept;

  [[gnu::always_inline]] void prefetch_state() const noexcept { prefetch_between(this, &full_size_); }

  // The rest are for setting the tree up, and are in class_tree.cc. Parents must come before their children.
  ClassNode* parent() const noexcept { return parent_; }
  const ClassNode& root() const noexcept;
  void set_parent(ClassNode* parent) noexcept;
  void tune(const Conditions& keys, bool has_frame_rates, std::uint32_t longest_seen, Time now) noexcept;
  bool has_share_of(const Conditions& keys) const noexcept {
    return keys.priority == priority && keys.weight == weight_;
  }
  // tune() does this, and makes the node forget what its children have shown.
  void show_weight() noexcept;
  // Call on all nodes after tune() has been called on all.
  void set_quanta() noexcept;
  // The frame that the node is sending; its record is null if there is none.
  Frame& held() noexcept { return held_; }
  void hold(const Frame& frame) noexcept;

 private:
  void expire(Time now) noexcept override;
  void add(Turn& turn, Time now) noexcept {
    if (turns_.empty()) busy_since_ = now;
    turns_.add(turn);
  }
  void withdraw() noexcept;
  bool is_ready(Time now) noexcept;
  bool give(Time now, ClassNode& sender, Frame& frame) noexcept;
  bool take(Time now, ClassNode& sender, Frame& frame) noexcept;
  bool take_from_turns(Time now, ClassNode& sender, Frame& frame) noexcept;
  Time start_of_wait(Time now, const Record* head) const noexcept;
  static Duration lead_from(ClassNode* first, std::uint32_t length) noexcept;

  // The members used for every frame come first, to share cache lines.
  Pacer& pacer_;
  Queue* queue_;
  ClassNode* parent_ = nullptr;
  std::uint32_t children_ = 0;
  bool is_paced_ = false;
  bool has_frame_rates_ = false;  // a pattern gives single frames their rates
  FrameCost frame_cost_;
  Frame held_;
  Time own_done_{};  // when this node has finished `held_`, whose `done` is for the nodes below
  Time not_offered_before_{};
  Time busy_since_{};
  Duration most_lag_{};
  Duration lag_to_defer_{};  // from this lag on, the choice of a frame can wait for the parent
  ClassTimers& timers_;
  Turn own_;  // of the node's own queue
  RoundRobin turns_;
  std::uint32_t full_size_ = 0;
  double weight_ = 1;
  std::array<double, Conditions::priorities> largest_weights_{};  // among the children
};

}  // namespace linksmith::pipeline
