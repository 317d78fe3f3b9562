#include "shape/flow_table.h"

#include <netinet/in.h>

#include <bit>

namespace linksmith {
namespace {

struct Segment {
  std::uint32_t sequence;
  std::uint8_t flags;
};

std::optional<Segment> segment_in(Packet& packet) {
  const Datagram& datagram = *packet.datagram();
  if (datagram.flow.protocol != IPPROTO_TCP || datagram.transport == 0) return std::nullopt;
  return Segment{load32(packet.bytes, datagram.transport + 4), packet.bytes[datagram.transport + 13]};
}

}  // namespace

FlowTable::FlowTable(std::uint32_t size, Duration timeout, const Standing& fresh)
    : timeout_(timeout),
      fresh_(fresh),
      flows_(size, Flow(fresh)),
      buckets_(std::bit_ceil(size)),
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

void FlowTable::clear() noexcept {
  index_.clear();
  open_.clear();
  closed_.clear();
  used_ = flows_seen_ = 0;
}

void FlowTable::restart(Flow& flow) noexcept {
  ++flows_seen_;
  flow.standing = fresh_;
  flow.closed = flow.had_new_data = false;
  flow.first_sequence = flow.data_end = std::nullopt;
}

FlowTable::Flow* FlowTable::visit(Packet& packet) noexcept {
  const FlowKey& key = packet.datagram()->flow;
  const std::optional<Segment> segment = segment_in(packet);
  const bool opens = segment && (segment->flags & tcp_flag::syn) != 0;
  Flow* flow = nullptr;
  if (const auto found = index_.find(key); found != index_.end()) {
    flow = &*found;
    list_of(*flow).erase(ByAge::s_iterator_to(*flow));
    // A repeated SYN has the same sequence number; another one opens a new connection on the same ports.
    const bool reopens = opens && (flow->closed || flow->first_sequence != segment->sequence);
    if (reopens || packet.arrival - flow->last_seen >= timeout_) restart(*flow);
  } else {
    flow = make_room(packet.arrival);
    if (flow == nullptr) return nullptr;
    flow->key = key;
    index_.insert(*flow);
    restart(*flow);
  }
  if (opens) flow->first_sequence = segment->sequence;
  flow->closed = flow->closed || (segment && (segment->flags & (tcp_flag::fin | tcp_flag::reset)) != 0);
  flow->last_seen = packet.arrival;
  list_of(*flow).push_back(*flow);
  return flow;
}

bool FlowTable::brings_new_data(Flow& flow, Packet& packet) noexcept {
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

}  // namespace linksmith
