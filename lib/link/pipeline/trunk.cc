#include "link/pipeline/trunk.h"

#include <algorithm>

#include "link/pipeline/pipeline.h"

namespace linksmith::pipeline {

void Trunk::add(Pipeline& member, ClassNode& top) {
  members_.push_back({&member, &top});
  has_new_shares_ = true;
  expect_change(member.next_change());
}

void Trunk::remove(const Pipeline& member) noexcept {
  std::erase_if(members_, [&](const Member& each) { return each.pipeline == &member; });
  has_new_shares_ = true;
  driver_ = nullptr;
  driver_due_ = never;
  if (!members_.empty()) members_.front().pipeline->context().wake();
}

void Trunk::tune(const Conditions& keys, const ClassNode& top, Time now) noexcept {
  const TrunkRate& own = keys.trunk;
  has_new_shares_ = has_new_shares_ || own != keys_ || !top.has_share_of(keys);
  if (!has_new_shares_) return;
  keys_ = own;
  if (!pacer_.has(own.rate.bits_per_second, own.burst)) {
    pacer_.retune(now, own.rate.bits_per_second, own.burst);
    node_.repace(now);
  }
  node_.tune({.overhead = own.overhead, .padded_length = own.padded_length}, false, 0, now);
}

void Trunk::set_quanta() noexcept {
  if (!std::exchange(has_new_shares_, false)) return;
  for (const Member& member : members_) member.top->show_weight();
  for (const Member& member : members_) member.top->set_quanta();
}

void Trunk::make_due_changes(Time now) noexcept {
  const auto next_of = [](const Member& member) { return member.pipeline->next_change(); };
  while (!members_.empty()) {
    Pipeline& first = *std::ranges::min_element(members_, {}, next_of)->pipeline;
    next_change_ = first.next_change();
    if (next_change_ > now) return;
    first.apply_due_changes(next_change_);
  }
}

}  // namespace linksmith::pipeline
