#include <algorithm>
#include <array>
#include <utility>

#include "core/machine.h"
#include "io/tester/bursts.h"
#include "io/tester/probe_tasks.h"
#include "link/pipeline/timer_queue.h"

namespace linksmith::inline tester {
namespace {

class ProbeSender final : public PollTask {
 public:
  ProbeSender(StreamSet& set, const MbufPool& pool) : burst_(pool) {
    for (StreamRun& stream : set.streams) {
      const Endpoint& end = set.ends[stream.plan().from];
      sources_.push_back({{}, &stream, end, end.port->room().has_value()});
    }
  }

  // Sends at most one burst, to one endpoint, so that every probe's timestamp is accurate.
  Time poll(Time now) noexcept override {
    if (!std::exchange(begun_, true)) {
      for (Source& source : sources_) timer_queue_.by(source.stream->begin(now), source);
      return now;
    }
    std::array<StreamRun*, 32> senders;
    std::size_t room = 0;
    Endpoint out;
    for (bool over = false; !over && burst_.size() < senders.size();) {
      Source* const source = timer_queue_.pop_due(now);
      if (source == nullptr) break;
      if (source->stream->finished()) continue;
      const std::size_t count = burst_.size();
      if (count == 0) room = (out = source->end).port->room().value_or(senders.size());
      over = source->end.port != out.port || (source->end.channel != out.channel && !source->in_process);
      if (const auto added = burst_.add(over || count == room ? 0 : 1); !added.empty()) {
        senders[count] = source->stream;
        fill(added[0], *source, now);
      } else if (!std::exchange(over, true)) {
        source->stream->note_full_port();
      }
      timer_queue_.by(source->stream->next_send(), *source);
    }
    // The port does not say which frames it refused, so flag every stream in the burst.
    if (const std::size_t count = burst_.size(); out.port != nullptr && burst_.send(*out.port).sent != count)
      std::ranges::for_each(std::span(senders).first(count), &StreamRun::note_tx_drop);
    return timer_queue_.next_deadline();
  }

 private:
  struct Source : pipeline::TimerEntry {
    StreamRun* stream;
    Endpoint end;
    bool in_process;  // only the in-process wire gets several channels in one burst
  };

  void fill(rte_mbuf* frame, const Source& source, Time now) noexcept {
    const StreamPlan& plan = source.stream->plan();
    MbufStore::resize(frame, source.stream->next_length());
    // Zero the mbuf, so that its old contents do not leak onto a real network.
    if (plan.inspected || !source.in_process) std::ranges::fill(MbufStore::bytes(frame), 0);
    write_probe(MbufStore::bytes(frame), source.stream->send(now), plan.from, plan.to);
    burst_.meta(frame) = {now, source.end.channel};
  }

  TxBurst burst_;
  std::vector<Source> sources_;
  pipeline::TimerQueue<Source> timer_queue_;
  bool begun_ = false;
};

}  // namespace

std::unique_ptr<PollTask> make_probe_sender(StreamSet& set, const MbufPool& pool) {
  return std::make_unique<ProbeSender>(set, pool);
}

void announce(const Endpoint& endpoint, EndId end, const MbufPool& pool) {
  std::array<std::uint8_t, shortest_probe> frame{};
  write_announcement(frame, end);
  TxBurst(pool).send_copy(frame, endpoint);
}

}  // namespace linksmith::inline tester
