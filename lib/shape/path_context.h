// What the stages of one direction's full path share.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "shape/flow_class.h"
#include "shape/ledger.h"
#include "shape/transit_times.h"

namespace linksmith {

struct PathContext {
  Ledger& ledger;
  TransitTimes& transit;
  bool is_up_leg;
  bool defers_delay;
  bool holds_back;  // whether a packet can ever be made to wait for followers
  std::deque<FlowClass> classes{};
  std::vector<FlowClass*> by_rule{};
  std::vector<PatternRun> patterns{};
  std::optional<FragmentTable> fragments{};  // only where something looks past the IP header
  std::uint64_t arrivals = 0;
  Time latest_release{};  // from the delay line, before it came to defer the delay

  FlowClass& class_of(const Ticket& ticket) noexcept { return *by_rule[ticket.rule]; }

  // The delay that a frame would get now, and the pattern that gives it, if one does.
  Level delay_of(const Ticket& ticket) noexcept {
    const FlowClass& flow = class_of(ticket);
    if (ticket.delay != own_value) return {ticket.delay, ticket.delay_pattern};
    if (flow.timed_delay.value != own_value) return flow.timed_delay;
    return {static_cast<std::uint64_t>(flow.conditions.delay.count())};
  }
};

}  // namespace linksmith
