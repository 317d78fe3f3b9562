// Sets up the tree of ClassNodes, and changes it while frames are in it.
#include <algorithm>
#include <ranges>

#include "link/pipeline/pipeline.h"

namespace linksmith::pipeline {

ClassNode::~ClassNode() { timers_.cancel(*this); }

const ClassNode& ClassNode::root() const noexcept {
  const ClassNode* top = this;
  while (top->parent_ != nullptr) top = top->parent_;
  return *top;
}

void ClassNode::withdraw() noexcept {
  if (is_active()) parent_->turns_.remove(*this);
}

void ClassNode::set_parent(ClassNode* parent) noexcept {
  if (parent == parent_) return;
  withdraw();
  if (parent_ != nullptr) --parent_->children_;
  parent_ = parent;
  if (parent_ != nullptr) ++parent_->children_;
}

void ClassNode::hold(const Frame& frame) noexcept {
  held_ = frame;
  held_.done = {};
  own_done_ = frame.done;
}

// A frame whose last bit has just been sent is not held up.
void ClassNode::repace(Time now) noexcept {
  if (held_.record != nullptr && own_done_ > now) own_done_ = pacer_.ready(now, 1);
  not_offered_before_ = {};
  withdraw();
  wake(now);
}

void ClassNode::tune(const Conditions& keys, bool has_frame_rates, std::uint32_t longest_seen,
                     Time now) noexcept {
  constexpr std::int64_t frames_of_lag = 3;
  frame_cost_ = keys.frame_cost();
  std::uint32_t longest = keys.mtu.value_or(ethernet_mtu) + std::uint32_t{ethernet_header_size};
  // Only a replay has jumbo frames on a link without an MTU.
  if (!keys.mtu && longest_seen > longest_frame(ethernet_mtu)) longest = longest_seen;
  full_size_ = frame_cost_.charge(longest);
  has_frame_rates_ = has_frame_rates;
  is_paced_ = pacer_.pace() != unlimited_rate || has_frame_rates;
  // A round of the parent takes no longer than one frame at the rate of a class that is within its share.
  const Duration frame_time =
      pacer_.is_at_rate() ? pacer_.rate.time_of(full_size_) : std::chrono::milliseconds(1);
  most_lag_ = frames_of_lag * frame_time;
  if (parent_ == nullptr || has_frame_rates || !pacer_.is_at_rate()) {
    lag_to_defer_ = Duration::max();
  } else {
    lag_to_defer_ = pacer_.serialises() ? std::max(frame_time - lead_from(parent_, longest), Duration::zero())
                                        : Duration::zero();
  }
  if (parent_ != nullptr && keys.priority != priority) {
    withdraw();
    wake(now);
  }
  priority = keys.priority;
  weight_ = keys.weight;
  largest_weights_ = {};
  largest_weights_[own_.priority] = 1;
  show_weight();
}

void ClassNode::show_weight() noexcept {
  if (parent_ != nullptr)
    parent_->largest_weights_[priority] = std::max(parent_->largest_weights_[priority], weight_);
}

// The largest weight gets one full-size frame a round, which keeps the others' waits short.
void ClassNode::set_quanta() noexcept {
  const auto quantum_in = [](const ClassNode& above, const Turn& turn, double weight) {
    constexpr double most_bytes = 16384;
    return static_cast<std::int32_t>(std::min<double>(above.full_size_, most_bytes) * Turn::byte * weight /
                                     above.largest_weights_[turn.priority]);
  };
  own_.quantum = quantum_in(*this, own_, 1);
  if (parent_ != nullptr) quantum = quantum_in(*parent_, *this, weight_);
}

// Gives a ClassNode to each queue that shares a rate, or whose discipline or load needs one. `earlier` has
// the queues from before the change, with parents first; those that are gone must still exist.
void Pipeline::plant_classes(const WorstCase::Preallocation& needs, std::span<Queue* const> earlier,
                             Time now) {
  if (given_.trunk.id != (trunk_ != nullptr ? trunk_->id() : 0)) change_trunk(earlier, now);
  std::vector<Queue*> parents(queues_.size());  // null unless the rate of another queue binds the queue
  std::vector<bool> has_node(queues_.size());
  for (Queue* const queue : queues_) {
    const WorstCase::QueueNeeds& own = needs.queues[queue->number];
    // A root that is sending stays one, so that the frame is not sent twice.
    const bool is_sending =
        queue->node && queue->node->parent() == nullptr && queue->node->held().record != nullptr;
    has_node[queue->number] = own.needs_node || own.is_bounded || is_sending;
    if (!own.is_bounded || queue == &queue_) continue;
    parents[queue->number] = queue->owner().parent->queue;
    has_node[parents[queue->number]->number] = true;
  }
  if (class_timers_ == nullptr && std::ranges::count(has_node, true) == 0) return;
  if (class_timers_ == nullptr) class_timers_ = (own_class_timers_ = std::make_unique<ClassTimers>()).get();
  const auto node_above = [&](const Queue* queue) {
    const Queue* const parent = parents[queue->number];
    return parent != nullptr                       ? parent->node.get()
           : queue == &queue_ && trunk_ != nullptr ? &trunk_->node()
                                                   : nullptr;
  };

  // A node that moves in the tree, and those below it, return their frames to their queues.
  std::vector<bool> moves(queues_.size());
  for (const Queue* const queue : queues_) {
    const Queue* const parent = parents[queue->number];
    moves[queue->number] = !queue->node || !has_node[queue->number] ||
                           (parent != nullptr && moves[parent->number]) ||
                           queue->node->parent() != node_above(queue);
  }
  for (Queue* const queue : earlier | std::views::reverse) {
    if (!queue->node) continue;
    const bool stays = has_queue(*queue) && !moves[queue->number];
    // So does a node with a frame from a queue that is no longer below it.
    const ClassNode::Frame& held = queue->node->held();
    const Queue* below = held.record != nullptr && has_queue(*held.origin) ? held.origin : queue;
    while (below != nullptr && below != queue) below = parents[below->number];
    if (!stays || below == nullptr) put_back(*queue->node, now);
    if (!stays) queue->node->set_parent(nullptr);
  }
  if (ClassNode* const trunk = sending_trunk()) {
    const Queue& origin = *trunk->held().origin;
    if (has_queue(origin) && moves[origin.number]) put_back(*trunk, now);
  }
  for (Queue* const queue : earlier) {
    if (queue->node && (!has_queue(*queue) || !has_node[queue->number])) queue->leave_tree(now);
  }
  for (Queue* const queue : queues_) {
    if (!has_node[queue->number]) continue;
    queue->reserve_for_discipline(needs.queues[queue->number].discipline_memory);
    if (!queue->node) queue->enter_tree(memory_.make<ClassNode>(*class_timers_, queue->pacer(), queue), now);
    if (!moves[queue->number]) continue;
    queue->node->set_parent(node_above(queue));
    if (queue == &queue_ && trunk_ != nullptr) trunk_->add(*this, *queue->node);
    queue->node->wake(now);
  }
  if (trunk_ == nullptr) class_timers_->make_main(queue_.node.get());
}

ClassNode* Pipeline::sending_trunk() const noexcept {
  if (trunk_ == nullptr) return nullptr;
  const ClassNode::Frame& frame = trunk_->node().held();
  return frame.record != nullptr && frame.origin->belongs_to(context_) ? &trunk_->node() : nullptr;
}

void Pipeline::leave_trunk(Time now) noexcept {
  if (trunk_ == nullptr) return;
  if (ClassNode* const trunk = sending_trunk()) put_back(*trunk, now);
  queue_.node->set_parent(nullptr);
  std::exchange(trunk_, nullptr)->remove(*this);
}

// Takes the whole tree down, since its nodes and loads are tied to their timers.
void Pipeline::change_trunk(std::span<Queue* const> earlier, Time now) {
  // The frames that are higher up are the older ones, so they go back last.
  for (Queue* const queue : earlier | std::views::reverse) {
    if (!queue->node) continue;
    put_back(*queue->node, now);
    queue->node->set_parent(nullptr);
  }
  leave_trunk(now);
  for (Queue* const queue : earlier) {
    if (queue->node) queue->leave_tree(now);
  }
  for (Rule* const rule : rules_) rule->background.reset();
  own_class_timers_.reset();
  trunk_ = given_.trunk.on() ? &scheduler_.trunk(given_.trunk.id) : nullptr;
  class_timers_ = trunk_ != nullptr ? &trunk_->timers() : nullptr;
  context_.is_on_trunk = trunk_ != nullptr;
}

void Pipeline::put_back(ClassNode& node, Time now) noexcept {
  ClassNode::Frame& frame = node.held();
  if (frame.record == nullptr) return;
  frame.origin->put_back(*std::exchange(frame.record, nullptr), now);
  node.repace(now);
}

void Pipeline::tune_classes(Time now) noexcept {
  if (trunk_ != nullptr) trunk_->tune(link_.keys, *queue_.node, now);
  for (const Queue* const queue : queues_) {
    if (queue->node)
      queue->node->tune(queue->owner().keys, queue->owner().has_frame_rates, longest_seen_, now);
  }
  if (trunk_ != nullptr) trunk_->set_quanta();
  for (const Queue* const queue : queues_) {
    if (queue->node) queue->node->set_quanta();
  }
}

}  // namespace linksmith::pipeline
