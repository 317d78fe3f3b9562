#include <algorithm>
#include <array>
#include <utility>

#include "base/machine.h"
#include "dataplane/label.h"
#include "dataplane/mbuf_store.h"
#include "dataplane/tester.h"
#include "link/pipeline/agenda.h"

namespace linksmith {
namespace {

class Generator final : public Role {
 public:
  Generator(StreamSet& set, const MbufPool& pool) : pool_(pool.get()) {
    for (StreamRun& stream : set.streams) {
      const Endpoint& end = set.ends[stream.plan().from];
      sources_.push_back({{}, &stream, end, end.port->room().has_value()});
    }
  }

  // Sends at most one burst, to one endpoint, so that the time in every probe is fresh.
  Time poll(Time now) noexcept override {
    if (!std::exchange(begun_, true)) {
      for (Source& source : sources_) agenda_.by(source.stream->begin(now), source);
      return now;
    }
    std::array<rte_mbuf*, 32> burst;
    std::array<StreamRun*, burst.size()> senders;
    std::size_t count = 0;
    std::size_t room = 0;
    Endpoint out;
    for (bool over = false; !over && count < burst.size();) {
      Source* const source = agenda_.pop_due(now);
      if (source == nullptr) break;
      if (source->stream->finished()) continue;
      if (count == 0) room = (out = source->end).port->room().value_or(burst.size());
      over = source->end.port != out.port || (source->end.channel != out.channel && !source->in_process);
      if (rte_mbuf* const frame = over || count == room ? nullptr : rte_pktmbuf_alloc(pool_)) {
        senders[count] = source->stream;
        burst[count++] = fill(frame, *source, now);
      } else if (!std::exchange(over, true)) {
        source->stream->note_full_port();
      }
      agenda_.by(source->stream->next_send(), *source);
    }
    if (const std::size_t taken = count == 0 ? 0 : out.port->send({burst.data(), count}); taken != count) {
      // A port does not say which it left.
      std::ranges::for_each(std::span(senders).first(count), &StreamRun::note_spill);
      rte_pktmbuf_free_bulk(&burst[taken], static_cast<unsigned>(count - taken));
    }
    return agenda_.next_deadline();
  }

 private:
  struct Source : pipeline::Appointment {
    StreamRun* stream;
    Endpoint end;
    bool in_process;  // only that wire takes several channels in one burst
  };

  rte_mbuf* fill(rte_mbuf* frame, const Source& source, Time now) noexcept {
    const StreamPlan& plan = source.stream->plan();
    frame->pkt_len = frame->data_len = static_cast<std::uint16_t>(source.stream->next_length());
    // On a real port, what the buffer held before must not go out with it.
    if (plan.inspected || !source.in_process) std::ranges::fill(MbufStore::bytes(frame), 0);
    write_probe(MbufStore::bytes(frame), source.stream->send(now), plan.from, plan.to);
    label_.of(frame) = {now, source.end.channel};
    return frame;
  }

  rte_mempool* pool_;
  LabelField label_;
  std::vector<Source> sources_;
  pipeline::Agenda<Source> agenda_;
  bool begun_ = false;
};

}  // namespace

std::unique_ptr<Role> make_generator(StreamSet& set, const MbufPool& pool) {
  return std::make_unique<Generator>(set, pool);
}

void announce(const Endpoint& endpoint, EndId end, const MbufPool& pool) {
  rte_mbuf* frame = rte_pktmbuf_alloc(pool.get());
  if (frame == nullptr) return;
  frame->pkt_len = frame->data_len = shortest_probe;
  write_announcement(MbufStore::bytes(frame), end);
  LabelField().of(frame) = {machine_time(), endpoint.channel};
  if (endpoint.port->send({&frame, 1}) == 0) rte_pktmbuf_free(frame);
}

}  // namespace linksmith
