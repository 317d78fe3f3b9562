// FQ-CoDel (RFC 8290): a queue with its own CoDel for each connection, served in turn, with sparse ones
// first. Where the RFC leaves a choice, this makes the one that Linux makes.
#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "core/prefetch.h"
#include "link/effects/codel.h"
#include "link/packet/edits.h"
#include "link/pipeline/context.h"

namespace linksmith::effects {
namespace {

using pipeline::Record;

struct alignas(cache_line) FlowQueue {
  pipeline::RecordList records;
  CodelState codel;
  FlowQueue* next = nullptr;  // in its list, which is a ring; null if it is in none
  std::int32_t deficit = 0;
};

// A FIFO of flow queues.
class FlowList {
 public:
  bool empty() const noexcept { return last_ == nullptr; }
  FlowQueue& front() const noexcept { return *last_->next; }
  void push_back(FlowQueue& flow) noexcept {
    flow.next = empty() ? &flow : std::exchange(last_->next, &flow);
    last_ = &flow;
  }
  void pop_front() noexcept {
    FlowQueue& first = front();
    &first == last_ ? void(last_ = nullptr) : void(last_->next = first.next);
    first.next = nullptr;
  }

 private:
  FlowQueue* last_ = nullptr;
};

void read_fq_codel(const ParameterList& parameters, Aqm& aqm) {
  const auto within = [&](std::string_view name, std::uint32_t least, std::uint32_t most,
                          std::uint32_t usual) {
    const auto parse = [&](std::string_view text) { return parse_count_within(text, least, most); };
    return static_cast<std::uint32_t>(parameters.read(name, parse).value_or(usual));
  };
  read_codel_parameters(parameters, aqm);
  aqm.ecn = aqm.ecn.value_or(true);
  aqm.flows = within("flows", 1, 65536, 1024);
  aqm.quantum = within("quantum", 256, 1U << 20U, 1514);
  aqm.drop_batch = within("drop_batch", 1, 65536, 64);
  aqm.memory_limit = parameters.read("memory_limit", read_memory_limit).value_or(32 * mebibyte);
}

std::string write_fq_codel(const Aqm& aqm) {
  return fmt::format(" flows {} quantum {}{} memory_limit {}B drop_batch {}", aqm.flows, aqm.quantum,
                     write_codel_parameters(aqm), aqm.memory_limit, aqm.drop_batch);
}

class FqCodel final : public pipeline::MultiQueue {
 public:
  static std::size_t memory_for(const Aqm& aqm) noexcept {
    return aqm.flows * (sizeof(FlowQueue) + sizeof(std::uint32_t));
  }

  FqCodel(const Aqm& aqm, const pipeline::DisciplineHost& host) noexcept
      : aqm_(aqm),
        context_(*host.context),
        flows_(reinterpret_cast<FlowQueue*>(host.memory)),
        backlogs_(reinterpret_cast<std::uint32_t*>(flows_ + aqm.flows)),
        count_(aqm.flows) {
    std::uninitialized_value_construct_n(flows_, count_);
    std::uninitialized_value_construct_n(backlogs_, count_);
  }

  void push(pipeline::RecordList records, Time /*now*/) noexcept override {
    // In three passes, so that the cache misses on the flows and on their last records overlap.
    for (std::array<std::pair<Record*, FlowQueue*>, burst_size> batch; !records.empty();) {
      std::size_t count = 0;
      for (; count < batch.size() && !records.empty(); ++count) {
        Record& record = records.take_front();
        batch[count] = {&record, &flows_[index_of(record)]};
        prefetch(batch[count].second);
      }
      for (const auto& [record, flow] : std::span(batch).first(count)) {
        if (!flow->records.empty()) prefetch(&flow->records.back().link_and_charge);
      }
      for (const auto& [record, flow] : std::span(batch).first(count)) append(*record, *flow);
    }
  }

  Next pop(Time now, Amount backlog, std::uint32_t full_size) noexcept override {
    FlowQueue& flow = flow_to_serve();
    Record& record = take_from(flow);
    const auto can_mark = [&] { return *aqm_.ecn && is_ecn_capable(context_.frame_access.bytes_of(record)); };
    // It is the backlog of all flows that says whether the link is about to fall idle.
    const pipeline::Signal signal =
        record.is_probe() ? pipeline::Signal::none
                          : flow.codel.decide(aqm_, now, now - record.time,
                                              backlog.bytes - record.charged() > full_size, can_mark);
    if (signal != pipeline::Signal::drop) flow.deficit -= static_cast<std::int32_t>(record.charged());
    return {&record, signal};
  }

  // Takes up to half of the longest queue, so that the search for it is seldom needed.
  pipeline::RecordList evict() noexcept override {
    std::uint32_t longest = 0;
    for (std::uint32_t i = 0; i < count_; ++i) longest = std::max(longest, backlogs_[i]);
    const auto index = std::find(backlogs_, backlogs_ + count_, longest) - backlogs_;
    pipeline::RecordList evicted;
    for (std::uint32_t left = aqm_.drop_batch; left != 0 && backlogs_[index] > longest / 2; --left)
      evicted.push_back(take_from(flows_[index]));
    return evicted;
  }

  pipeline::RecordList take_all() noexcept override {
    pipeline::RecordList all;
    for (FlowQueue& flow : std::span(flows_, count_)) {
      while (!flow.records.empty()) all.push_back(take_from(flow));
    }
    return all;
  }

 private:
  // Fragments count without their ports, so that those of a datagram stay in order. A load is one flow.
  std::uint32_t index_of(Record& record) const noexcept {
    std::optional<Datagram> datagram = dissect(context_.frame_access.bytes_of(record), record.length());
    if (datagram && datagram->fragment != Fragment::none)
      datagram->flow.source_port = datagram->flow.destination_port = 0;
    const std::uint64_t hash = datagram                 ? hash_value(datagram->flow)
                               : record.is_background() ? record.rule() + 2U
                                                        : 1;
    return static_cast<std::uint32_t>((hash * 0x9e3779b97f4a7c15 >> 32U) * count_ >> 32U);
  }

  void append(Record& record, FlowQueue& flow) noexcept {
    record.set_charge(record.charged());  // which ends its bundle
    flow.records.push_back(record);
    backlogs_[&flow - flows_] += record.charged();
    if (flow.next != nullptr) return;
    flow.deficit = static_cast<std::int32_t>(aqm_.quantum);
    new_flows_.push_back(flow);
  }

  FlowQueue& flow_to_serve() noexcept {
    while (true) {
      FlowList& list = new_flows_.empty() ? old_flows_ : new_flows_;
      FlowQueue& flow = list.front();
      if (flow.deficit > 0 && !flow.records.empty()) return flow;
      list.pop_front();
      // An empty new flow takes a turn as an old one, or it could starve the others by being new each time.
      if (flow.deficit <= 0 || (&list == &new_flows_ && !old_flows_.empty())) old_flows_.push_back(flow);
      flow.deficit <= 0 ? void(flow.deficit += static_cast<std::int32_t>(aqm_.quantum))
                        : flow.codel.note_empty();
    }
  }

  Record& take_from(FlowQueue& flow) noexcept {
    Record& record = flow.records.take_front();
    if (!flow.records.empty()) prefetch(&flow.records.front(), 2 * cache_line);
    backlogs_[&flow - flows_] -= record.charged();
    return record;
  }

  const Aqm& aqm_;
  pipeline::Context& context_;
  FlowQueue* flows_;
  std::uint32_t* backlogs_;  // in bytes; kept apart, for evict() to scan
  std::uint32_t count_;
  FlowList new_flows_, old_flows_;
};

}  // namespace

const Registered<DisciplineKind> fq_codel(
    60, {.name = "fq_codel",
         .parameters = "limit flows quantum target interval ce_threshold memory_limit drop_batch",
         .switches = "ecn noecn",
         .sample = "fq_codel limit 40 flows 4 quantum 300 target 200us interval 2ms",
         .read = read_fq_codel,
         .write = write_fq_codel,
         .make = pipeline::make_discipline<FqCodel>,
         .drops_queued = true,
         .memory = FqCodel::memory_for,
         .usual_limit = 10240});

}  // namespace linksmith::effects
