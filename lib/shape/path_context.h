// What the stages of one direction's full path share.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "shape/flow_class.h"
#include "shape/ledger.h"

namespace linksmith {

struct PathContext {
  Ledger& ledger;
  bool holds_back;  // whether a packet can ever be made to wait for followers
  std::deque<FlowClass> classes{};
  std::vector<FlowClass*> by_rule{};
  std::vector<PatternRun> patterns{};
  std::uint64_t arrivals = 0;

  FlowClass& class_of(const Ticket& ticket) noexcept { return *by_rule[ticket.rule]; }
};

}  // namespace linksmith
