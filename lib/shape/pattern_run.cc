#include "shape/pattern_run.h"

#include <netinet/in.h>

#include "shape/flow_table.h"

namespace linksmith {

PatternRun::PatternRun(const PatternUse& use, std::uint16_t number, std::uint16_t rule)
    : use_(&use),
      effect_(use.effect()),
      counts_all_(!use.timed() && !use.picks_packets()),
      number_(number),
      rule_(rule),
      shared_{PatternCursor(*use.pattern, use.end)},
      table_(use.tracks_flows() ? std::make_unique<FlowTable>(use.max_flows, use.flow_timeout, shared_)
                                : nullptr) {}

PatternRun::PatternRun(PatternRun&&) noexcept = default;
PatternRun::~PatternRun() = default;

bool PatternRun::count_selectively(Packet& packet) noexcept {
  current_ = nullptr;
  if (use_->match && !use_->match->matches(packet.view)) return false;
  Standing* standing = &shared_;
  if (table_) {
    const std::optional<Datagram>& datagram = packet.datagram();
    const bool data_only = use_->count == Counting::tcp_data;
    if (!datagram || (data_only && datagram->flow.protocol != IPPROTO_TCP)) return false;
    FlowTable::Flow* const flow = table_->visit(packet);
    if (flow == nullptr) {
      ++overflow_;
      packet.untracked = true;
    }
    if (flow == nullptr || (data_only && !FlowTable::brings_new_data(*flow, packet))) return false;
    if (use_->per_flow) standing = &flow->standing;
  }
  const bool starts = use_->timed() && standing->origin == never;
  if (starts) standing->origin = packet.arrival;
  standing->position = use_->timed() ? standing->position_at(packet.arrival) : standing->position + 1;
  furthest_ = std::max(furthest_, standing->position);
  if (standing->position > use_->last_position()) ++after_end_;
  if (standing->position != 0) current_ = standing;
  return starts && !use_->per_flow;
}

void PatternRun::rewind() noexcept {
  shared_ = {PatternCursor(*use_->pattern, use_->end)};
  current_ = nullptr;
  furthest_ = after_end_ = 0;
  if (table_) table_->clear();
}

void PatternRun::swap_progress(PatternRun& other) noexcept {
  std::swap(shared_, other.shared_);
  std::swap(table_, other.table_);
  std::swap(furthest_, other.furthest_);
  std::swap(after_end_, other.after_end_);
  std::swap(overflow_, other.overflow_);
  std::swap(bits_missed_, other.bits_missed_);
  current_ = other.current_ = nullptr;
}

PatternResult PatternRun::result(Time end) const {
  PatternResult result = result_of(*use_, std::max({furthest_, shared_.position, shared_.position_at(end)}));
  if (!counts_all_) result.after_end = after_end_;
  result.flows = table_ ? table_->flows_seen() : 0;
  result.flow_overflow = overflow_;
  result.bits_missed = bits_missed_;
  return result;
}

}  // namespace linksmith
