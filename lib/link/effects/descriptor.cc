#include "link/effects/descriptor.h"

#include <algorithm>

#include "link/accounts.h"

namespace linksmith::effects {

std::span<const Descriptor> in_order_of_stages() {
  static const auto sorted = [] {
    std::vector list(all().begin(), all().end());
    std::ranges::stable_sort(list, {}, &Descriptor::step);
    return list;
  }();
  return sorted;
}

const Descriptor& named(std::string_view name) { return *std::ranges::find(all(), name, &Descriptor::name); }

Requirements requirements_of(const Conditions& keys) {
  Requirements sum;
  for (const Descriptor& effect : all()) {
    const Requirements own = effect.requirements != nullptr ? effect.requirements(keys) : Requirements{};
    sum.longest_hold += own.longest_hold;
    sum.queue_memory += own.queue_memory;
    for (const auto flag : {&Requirements::draws, &Requirements::needs_seed, &Requirements::keeps_meta,
                            &Requirements::holds_back, &Requirements::reorders, &Requirements::drops_queued,
                            &Requirements::has_slots, &Requirements::has_many_queues})
      sum.*flag = sum.*flag || own.*flag;
  }
  return sum;
}

std::string Descriptor::text_if_set(const Conditions& conditions) const {
  const std::string text = value.write(conditions);
  return text == value.write({}) ? "" : text;
}

}  // namespace linksmith::effects

namespace linksmith::inline link {

std::span<const DropReason> drop_reasons() {
  static const std::vector<DropReason> reasons = [] {
    using enum Drop;
    std::vector<DropReason> list{{loss, "loss"}, {pattern, "pattern"}, {queue, "queue"}, {aqm, "aqm"}};
    for (const effects::Descriptor& effect : effects::all()) {
      if (!effect.drop_reason.empty()) list.push_back({static_cast<Drop>(list.size()), effect.drop_reason});
    }
    if (list.back().reason >= down) std::terminate();  // fails in any test; leave more room in Drop
    list.insert(list.end(), {{down, "down"},
                             {mtu, "mtu"},
                             {memory, "memory"},
                             {tx_full, "tx_full"},
                             {rx_missed, "rx_missed"},
                             {rx_error, "rx_error"},
                             {tx_error, "tx_error"}});
    return list;
  }();
  return reasons;
}

std::string_view name_of(Drop reason) {
  return std::ranges::find(drop_reasons(), reason, &DropReason::reason)->name;
}

Drop drop_named(std::string_view name) {
  return std::ranges::find(drop_reasons(), name, &DropReason::name)->reason;
}

}  // namespace linksmith::inline link
