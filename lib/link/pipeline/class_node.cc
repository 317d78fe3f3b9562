// The part of a ClassNode that every frame goes through.
#include "link/pipeline/class_node.h"

#include "link/pipeline/queue.h"

namespace linksmith::pipeline {

// NOLINTBEGIN(misc-no-recursion): as deep as the classes are nested

// The pacer counts the next frame from this time on. `head` is that frame, if it is known.
[[gnu::always_inline]] inline Time ClassNode::start_of_wait(Time now, const Record* head) const noexcept {
  return std::max(head != nullptr ? head->time : busy_since_, now - most_lag_);
}

// How long the slowest of `first` and the nodes above it takes to serialise a frame.
Duration ClassNode::lead_from(ClassNode* first, std::uint32_t length) noexcept {
  Duration lead{};
  for (ClassNode* above = first; above != nullptr; above = above->parent_) {
    if (above->pacer_.serialises())
      lead = std::max(lead, above->pacer_.rate.time_of(above->frame_cost_.charge(length)));
  }
  return lead;
}

// Whether give() has a frame now. If that is only a matter of time, this sets the timer.
[[gnu::always_inline]] inline bool ClassNode::is_ready(Time now) noexcept {
  if (held_.record == nullptr) {
    if (turns_.empty() || !is_paced_) return !turns_.empty();
    const Record* const head = children_ == 0 && queue_ != nullptr ? queue_->head() : nullptr;
    const Time since = start_of_wait(now, head);
    const Time start = pacer_.ready(since, pacer_.serialises() ? pacer_.rate.length()
                                           : head != nullptr   ? head->charged()
                                                               : 1);
    if (start > now) return wake(start), false;
    if (now - start >= lag_to_defer_ && (pacer_.serialises() || pacer_.ready(since, full_size_) <= now))
      return true;
    if (!take(now, *this, held_)) return false;
  }
  const Time done = std::max(held_.done, own_done_);
  const Time offer = parent_ == nullptr || done == never
                         ? done
                         : std::max(done - lead_from(parent_, held_.length), not_offered_before_);
  if (offer > now) wake(offer);
  return offer <= now;
}

// `sender` is the node that will send the frame next; the nodes in between lag, and so take no time over it.
// Returns false if there is no frame after all: an AQM has dropped it, or it cannot be ready in time.
[[gnu::always_inline]] inline bool ClassNode::give(Time now, ClassNode& sender, Frame& frame) noexcept {
  if (held_.record != nullptr) {
    frame = held_;
    held_.record = nullptr;
  } else if (!take(now, sender, frame)) {
    return false;
  }
  const Time done = std::max(frame.done, own_done_);
  if (done > now && parent_ != &sender && parent_ != nullptr) {
    not_offered_before_ = done == never ? Time{} : done - lead_from(&sender, frame.length);
    if (not_offered_before_ > now) return held_ = std::exchange(frame, {}), false;
  }
  frame.done = done;
  return true;
}

[[gnu::always_inline]] inline bool ClassNode::take_from_turns(Time now, ClassNode& sender,
                                                              Frame& frame) noexcept {
  while (!turns_.empty()) {
    Turn& turn = children_ == 0 ? own_ : turns_.front();
    bool has_frame = false;
    bool has_more = false;
    if (&turn == &own_) {
      frame = {queue_->dequeue(now), queue_};
      has_frame = frame.record != nullptr;
      has_more = queue_->backlog() != 0;
      if (has_frame) frame.length = frame.record->wire_length();
    } else {
      auto& child = static_cast<ClassNode&>(turn);
      has_frame = child.give(now, sender, frame);
      has_more = child.is_ready(now);
    }
    if (has_frame && children_ != 0) turn.deficit -= frame_cost_.charge(frame.length) * Turn::byte;
    if (!has_more) turns_.remove(turn);
    if (has_frame) return true;
  }
  return false;
}

// Chooses the next frame, and charges the node's pacer for it.
bool ClassNode::take(Time now, ClassNode& sender, Frame& frame) noexcept {
  const bool is_fifo = children_ == 0 && queue_ != nullptr && queue_->head() != nullptr;
  own_done_ = {};
  if (!take_from_turns(now, sender, frame)) return false;
  if (!is_paced_) return true;
  if (has_frame_rates_) [[unlikely]] {
    queue_->pace_by(frame.origin == queue_ ? frame.record : nullptr, now);
  }
  const std::uint32_t charged = is_fifo ? frame.record->charged() : frame_cost_.charge(frame.length);
  const Time since = start_of_wait(now, is_fifo ? frame.record : nullptr);
  const Time start = pacer_.ready(since, charged);
  own_done_ = start == never ? never : pacer_.send(since, start, charged);
  return true;
}

void ClassNode::expire(Time now) noexcept {
  if (parent_ == nullptr) {
    for (Frame frame; is_ready(now) && give(now, *this, frame);)
      frame.origin->send_on(*frame.record, std::max(frame.done, now));
  } else if (!is_active() && is_ready(now)) {
    parent_->add(*this, now);
    parent_->poke(now);
  }
}

bool ClassNode::is_free(Time now, std::uint32_t length) noexcept {
  if (held_.record != nullptr || !turns_.empty() || pacer_.pace() == Pacer::traced ||
      pacer_.ready(now, frame_cost_.charge(length)) > now)
    return false;
  return parent_ == nullptr || (is_paced_ && lag_to_defer_ > Duration::zero()) ||
         parent_->is_free(now, length);
}

// NOLINTEND(misc-no-recursion)

}  // namespace linksmith::pipeline
