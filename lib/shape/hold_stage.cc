#include "shape/hold_stage.h"

#include <netinet/in.h>

#include <new>
#include <utility>

namespace linksmith {
namespace {

void insert_by_position(RecordList& list, Record& record) {
  const auto before = [&](Record& other) {
    return Ticket::of(other).position <= Ticket::of(record).position;
  };
  if (list.empty() || before(list.back())) return list.push_back(record);
  RecordList rest = std::exchange(list, {});
  while (before(rest.front())) list.push_back(rest.take_front());
  list.push_back(record);
  while (!rest.empty()) list.push_back(rest.take_front());
}

}  // namespace

HoldStage::Timeout& HoldStage::timeout_of(Record& record) noexcept {
  static_assert(sizeof(Timeout) <= Ticket::spare_size);
  return *std::launder(static_cast<Timeout*>(Ticket::spare_of(record)));
}

Packet HoldStage::packet_of(Record& record) const noexcept {
  Packet packet(context_.ledger.keeper.bytes_of(record), record.length(), {});
  if (const auto* const first =
          context_.fragments ? context_.fragments->first_of(packet.bytes, packet.length) : nullptr)
    packet.follow(*first);
  return packet;
}

HoldStage::Group HoldStage::group_of_held(Record& record) const noexcept {
  const Ticket& ticket = Ticket::of(record);
  if (ticket.reorder_pattern == 0) return {0, ticket.rule};
  if (!context_.patterns[ticket.reorder_pattern - 1U].use().per_flow) return {ticket.reorder_pattern};
  // Corruption may have left it without a connection, and so without followers.
  const std::optional<Datagram> datagram = packet_of(record).datagram();
  return {ticket.reorder_pattern, 0, datagram ? std::optional(datagram->flow) : std::nullopt};
}

std::optional<HoldStage::Group> HoldStage::group_followed(Record& passer,
                                                          const PatternRun& pattern) const noexcept {
  const PatternUse& use = pattern.use();
  Packet packet = packet_of(passer);
  if (use.match && !use.match->matches(packet.view)) return std::nullopt;
  if (!use.tracks_flows()) return Group{pattern.number()};
  const std::optional<Datagram>& datagram = packet.datagram();
  if (!datagram || (use.count == Counting::tcp_data &&
                    (datagram->flow.protocol != IPPROTO_TCP || datagram->payload_size == 0)))
    return std::nullopt;
  return Group{pattern.number(), 0, use.per_flow ? std::optional(datagram->flow) : std::nullopt};
}

RecordList& HoldStage::bucket_of(const Group& group) noexcept {
  // Rules count up from the first bucket, and patterns down from the last.
  return buckets_[((group.flow ? hash_value(*group.flow) : 0) + group.rule - group.pattern) %
                  buckets_.size()];
}

void HoldStage::hold(Record& record, Time until) noexcept {
  timeouts_.insert(*new (Ticket::spare_of(record)) Timeout{{}, until});
  bucket_of(group_of_held(record)).push_back(record);
}

Record* HoldStage::take_expired(Time now) noexcept {
  Timeout* const timeout = timeouts_.pop_due(now);
  if (timeout == nullptr) return nullptr;
  Record& record = Ticket::record_around_spare(timeout);
  ++context_.ledger.accounts.reorder_timeouts;
  RecordList& bucket = bucket_of(group_of_held(record));
  if (&bucket.front() == &record) return &bucket.take_front();
  for (RecordList all = std::exchange(bucket, {}); !all.empty();) {
    if (Record& other = all.take_front(); &other != &record) bucket.push_back(other);
  }
  return &record;
}

void HoldStage::pass(Record& passer, bool was_held, RecordList& freed) noexcept {
  const Ticket& ticket = Ticket::of(passer);
  const auto follow = [&](const Group& group) {
    RecordList& bucket = bucket_of(group);
    for (RecordList all = std::exchange(bucket, {}); !all.empty();) {
      Record& held = all.take_front();
      Ticket& waiting = Ticket::of(held);
      if ((!was_held || waiting.position < ticket.position) && group_of_held(held) == group &&
          (waiting.followers = (waiting.followers - 1U) & 0x7fffU) == 0) {
        timeouts_.erase(timeout_of(held));
        insert_by_position(freed, held);
      } else {
        bucket.push_back(held);
      }
    }
  };
  follow({0, ticket.rule});
  for (const PatternRun* const pattern : context_.class_of(ticket).ruling) {
    if (pattern->effect() != Effect::reorder) continue;
    if (const std::optional<Group> group = group_followed(passer, *pattern)) follow(*group);
  }
}

}  // namespace linksmith
