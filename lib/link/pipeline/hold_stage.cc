#include "link/pipeline/hold_stage.h"

#include <netinet/in.h>

#include <algorithm>
#include <new>
#include <utility>

namespace linksmith::pipeline {
namespace {

// A PacketMeta follows a body of any size, so hold() stores its offset in `rule_position`, which is then
// free.
Record& record_around(PacketMeta& meta) {
  return *reinterpret_cast<Record*>(reinterpret_cast<std::byte*>(&meta) - meta.rule_position);
}

std::byte* spare_of(Record& record) {
  return reinterpret_cast<std::byte*>(&record.meta()) + offsetof(PacketMeta, delay);
}

}  // namespace

HoldStage::Timeout& HoldStage::timeout_of(Record& record) noexcept {
  static_assert(sizeof(Timeout) == offsetof(PacketMeta, not_before) - offsetof(PacketMeta, delay));
  return *std::launder(reinterpret_cast<Timeout*>(spare_of(record)));
}

// If the packet's pattern has been removed, its followers are the packets of its rule.
HoldStage::Group HoldStage::group_of_held(Record& record) const noexcept {
  const std::vector<PatternRun*>& patterns = context_.rule_of(record.rule()).per_packet;
  const auto pattern = std::ranges::find(patterns, record.meta().reorder_pattern, &PatternRun::id);
  if (pattern == patterns.end()) return {0, record.rule()};
  if (!(*pattern)->use().per_flow) return {(*pattern)->id};
  // Corruption may have left the packet without a connection, and so without followers.
  const std::optional<Datagram> datagram = context_.headers_of(record).datagram();
  return {(*pattern)->id, 0, datagram ? std::optional(datagram->flow) : std::nullopt};
}

std::optional<HoldStage::Group> HoldStage::group_followed(Record& passer,
                                                          const PatternRun& pattern) const noexcept {
  const PatternUse& use = pattern.use();
  Headers headers = context_.headers_of(passer);
  if (use.match && !use.match->matches(headers.view)) return std::nullopt;
  if (!use.tracks_flows()) return Group{pattern.id};
  const std::optional<Datagram>& datagram = headers.datagram();
  if (!datagram || (use.count == Counting::tcp_data && !headers.has_tcp_data())) return std::nullopt;
  return Group{pattern.id, 0, use.per_flow ? std::optional(datagram->flow) : std::nullopt};
}

RecordList& HoldStage::bucket_of(const Group& group) noexcept {
  // Rules count up from the first bucket, and patterns down from the last.
  return buckets_[((group.flow ? hash_value(*group.flow) : 0) + group.rule - group.pattern) %
                  buckets_.size()];
}

void HoldStage::hold(Record& record, Time until) noexcept {
  record.meta().rule_position = static_cast<std::uint32_t>(Record::size_with(Record::body_size(record.tag)));
  timeouts_.insert(*new (spare_of(record)) Timeout{{}, until});
  bucket_of(group_of_held(record)).push_back(record);
}

Record* HoldStage::take_expired(Time now) noexcept {
  Timeout* const timeout = timeouts_.pop_due(now);
  if (timeout == nullptr) return nullptr;
  Record& record = record_around(
      *reinterpret_cast<PacketMeta*>(reinterpret_cast<std::byte*>(timeout) - offsetof(PacketMeta, delay)));
  ++context_.reporter.accounts.reorder_timeouts;
  RecordList& bucket = bucket_of(group_of_held(record));
  if (&bucket.front() == &record) return &bucket.take_front();
  for (RecordList all = std::exchange(bucket, {}); !all.empty();) {
    if (Record& other = all.take_front(); &other != &record) bucket.push_back(other);
  }
  return &record;
}

void HoldStage::pass(Record& passer, bool was_held, RecordList& freed) noexcept {
  const Rule* const rule = context_.rules_by_id[passer.rule()];
  if (rule == nullptr) return;
  const auto follow = [&](const Group& group) {
    RecordList& bucket = bucket_of(group);
    for (RecordList all = std::exchange(bucket, {}); !all.empty();) {
      Record& held = all.take_front();
      PacketMeta& waiting = held.meta();
      if ((!was_held || waiting.position < passer.meta().position) && group_of_held(held) == group &&
          --waiting.followers == 0) {
        timeouts_.erase(timeout_of(held));
        freed.insert(held, [](Record& a, Record& b) { return a.meta().position < b.meta().position; });
      } else {
        bucket.push_back(held);
      }
    }
  };
  follow({0, rule->id});
  for (const PatternRun* const pattern : rule->per_packet) {
    if (pattern->effect() != Effect::reorder) continue;
    if (const std::optional<Group> group = group_followed(passer, *pattern)) follow(*group);
  }
}

RecordList HoldStage::regroup() noexcept {
  RecordList all;
  for (RecordList& bucket : empty() ? std::span<RecordList>() : std::span<RecordList>(buckets_)) {
    while (!bucket.empty()) all.push_back(bucket.take_front());
  }
  RecordList alone;
  while (!all.empty()) {
    Record& held = all.take_front();
    const bool is_alone = context_.rules_by_id[held.rule()] == nullptr;
    if (is_alone) timeouts_.erase(timeout_of(held));
    (is_alone ? alone : bucket_of(group_of_held(held))).push_back(held);
  }
  return alone;
}

}  // namespace linksmith::pipeline
