#include "link/effects/descriptor.h"

#include <algorithm>
#include <array>

namespace linksmith::effects {

extern const Descriptor rate_key, trace_key, burst_key, overhead_key, cell_key, queue_key, aqm_key,
    policer_key, delay_key, jitter_key, distribution_key, jitter_correlation_key, jitter_reorders_key,
    jitter_waits_key, slot_key, loss_key, ecn_key, duplicate_key, corrupt_key, reorder_key,
    reorder_timeout_key, mtu_key, exempt_key, state_key;

std::span<const Descriptor> all() {
  static const std::array list{rate_key,
                               trace_key,
                               burst_key,
                               overhead_key,
                               cell_key,
                               queue_key,
                               aqm_key,
                               policer_key,
                               delay_key,
                               jitter_key,
                               distribution_key,
                               jitter_correlation_key,
                               jitter_reorders_key,
                               jitter_waits_key,
                               slot_key,
                               loss_key,
                               ecn_key,
                               duplicate_key,
                               corrupt_key,
                               reorder_key,
                               reorder_timeout_key,
                               mtu_key,
                               exempt_key,
                               state_key};
  return list;
}

std::span<const Descriptor> in_order_of_stages() {
  static const auto sorted = [] {
    std::vector list(all().begin(), all().end());
    std::ranges::stable_sort(list, {}, &Descriptor::step);
    return list;
  }();
  return sorted;
}

const Descriptor& named(std::string_view name) { return *std::ranges::find(all(), name, &Descriptor::name); }

Demands demands_of(const Conditions& keys) {
  Demands sum;
  for (const Descriptor& effect : all()) {
    const Demands own = effect.demands != nullptr ? effect.demands(keys) : Demands{};
    sum.longest_hold += own.longest_hold;
    for (const auto flag : {&Demands::draws, &Demands::keeps_meta, &Demands::holds_back, &Demands::reorders,
                            &Demands::drops_queued, &Demands::has_slots})
      sum.*flag = sum.*flag || own.*flag;
  }
  return sum;
}

std::string Descriptor::text_if_set(const Conditions& conditions) const {
  const std::string text = value.write(conditions);
  return text == value.write({}) ? "" : text;
}

}  // namespace linksmith::effects
