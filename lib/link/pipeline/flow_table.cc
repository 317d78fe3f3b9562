#include "link/pipeline/flow_table.h"

#include <netinet/in.h>

#include <bit>

namespace linksmith::pipeline {
namespace {

struct Segment {
  std::uint32_t sequence;
  std::uint8_t flags;
};

[[gnu::always_inline]] inline std::optional<Segment> segment_in(Headers& packet) {
  const Datagram& datagram = *packet.datagram();
  if (datagram.flow.protocol != IPPROTO_TCP || datagram.transport == 0) return std::nullopt;
  return Segment{load32(packet.view.own(), datagram.transport + 4),
                 packet.view.own()[datagram.transport + 13]};
}

}  // namespace

FlowTable::FlowTable(std::uint32_t size, Duration timeout, const PatternState& fresh)
    : timeout_(timeout),
      fresh_(fresh),
      arena_(bytes_for(size) < 4 * mebibyte ? nullptr : std::make_unique<HugeArena>(bytes_for(size))),
      flows_(size, Flow(fresh), memory()),
      buckets_(bucket_count(size), memory()),
      index_(Index::bucket_traits(buckets_.data(), buckets_.size())) {}

FlowTable::Flow* FlowTable::make_room(Time now) noexcept {
  if (used_ < flows_.size()) return &flows_[used_++];
  const bool expired = !open_.empty() && now - open_.front().last_seen >= timeout_;
  if (!expired && closed_.empty()) return nullptr;
  ByAge& list = expired ? open_ : closed_;
  Flow& flow = list.front();
  list.pop_front();
  index_.erase(index_.iterator_to(flow));
  return &flow;
}

void FlowTable::prefetch(std::span<const std::size_t> hashes) const noexcept {
  const std::size_t mask = buckets_.size() - 1;
  for (const std::size_t hash : hashes) __builtin_prefetch(&buckets_[hash & mask]);
  for (const std::size_t hash : hashes) {
    if (const auto first = index_.begin(hash & mask); first != index_.end(hash & mask))
      linksmith::prefetch(&*first, sizeof(Flow) + cache_line);
    asm volatile("");  // or GCC drops the loop, which has no effect
  }
}

void FlowTable::clear() noexcept {
  index_.clear();
  open_.clear();
  closed_.clear();
  used_ = flows_seen_ = 0;
}

void FlowTable::restart(Flow& flow) noexcept {
  ++flows_seen_;
  flow.state = fresh_;
  flow.closed = flow.had_new_data = false;
  flow.first_sequence = flow.data_end = std::nullopt;
}

FlowTable::Flow* FlowTable::visit(Headers& packet, Time now) noexcept {
  const FlowKey& key = packet.datagram()->flow;
  const std::optional<Segment> segment = segment_in(packet);
  const bool opens = segment && (segment->flags & tcp_flag::syn) != 0;
  Flow* flow = nullptr;
  if (const auto found = index_.find(key); found != index_.end()) {
    flow = &*found;
    list_of(*flow).erase(ByAge::s_iterator_to(*flow));
    // A repeated SYN has the same sequence number; another one opens a new connection on the same ports.
    const bool reopens = opens && (flow->closed || flow->first_sequence != segment->sequence);
    if (reopens || now - flow->last_seen >= timeout_) restart(*flow);
  } else {
    flow = make_room(now);
    if (flow == nullptr) return nullptr;
    flow->key = key;
    index_.insert(*flow);
    restart(*flow);
  }
  if (opens) flow->first_sequence = segment->sequence;
  flow->closed = flow->closed || (segment && (segment->flags & (tcp_flag::fin | tcp_flag::reset)) != 0);
  flow->last_seen = now;
  list_of(*flow).push_back(*flow);
  return flow;
}

bool FlowTable::brings_new_data(Flow& flow, Headers& packet) noexcept {
  if (packet.datagram()->fragment == Fragment::later) return flow.had_new_data;
  flow.had_new_data = false;
  const std::optional<Segment> segment = segment_in(packet);
  const auto size = static_cast<std::uint32_t>(packet.datagram()->payload_size);
  if (!segment || size == 0 || (segment->flags & tcp_flag::reset) != 0) return false;
  const std::uint32_t end = segment->sequence + size + ((segment->flags & tcp_flag::syn) != 0 ? 1 : 0);
  if (flow.data_end && static_cast<std::int32_t>(end - *flow.data_end) <= 0) return false;
  flow.data_end = end;
  flow.had_new_data = true;
  return true;
}

}  // namespace linksmith::pipeline
