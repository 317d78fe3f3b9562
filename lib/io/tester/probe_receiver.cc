#include <algorithm>
#include <array>

#include "core/machine.h"
#include "io/tester/bursts.h"
#include "io/tester/probe_tasks.h"

namespace linksmith::inline tester {
namespace {

class ProbeReceiver final : public PollTask {
 public:
  explicit ProbeReceiver(StreamSet& set) : set_(set) {
    for (EndId end = 0; end < set.ends.size(); ++end) {
      const auto [port, channel] = set.ends[end];
      if (port == nullptr) continue;
      auto input = std::ranges::find(inputs_, port, [](const Input& each) { return &each.burst.port(); });
      // Ignore the in-process wire's timestamps: they come from the emulator, which is under test.
      if (input == inputs_.end())
        input = inputs_.insert(input, {{*port, port->stamps() && !port->room()}, port->has_meta()});
      if (input->ends.size() <= channel) input->ends.resize(channel + 1, every_end);
      input->ends[channel] = end;
    }
  }

  Time poll(Time now) noexcept override {
    bool heard = false;
    for (const Input& input : inputs_) heard = listen(input) || heard;
    // Check timeouts only when no probe is queued, and only for one stream, to keep each poll short.
    if (!heard) set_.streams[reviewed_++ % set_.streams.size()].review(now, draining_);
    return now;
  }

 private:
  struct Input {
    RxBurst burst;
    bool has_meta;
    std::vector<EndId> ends{};  // by channel
  };

  // Receives one burst, and returns whether it held a unicast probe of these streams.
  bool listen(const Input& input) noexcept {
    bool heard = false;
    input.burst.receive([&](rte_mbuf* frame, Time arrival) {
      const std::uint32_t channel = input.has_meta ? input.burst.meta(frame).channel : 0;
      if (channel < input.ends.size() && input.ends[channel] != every_end)
        heard = take(MbufStore::bytes(frame), input.ends[channel], arrival) || heard;
    });
    return heard;
  }

  bool take(Bytes frame, EndId end, Time time) noexcept {
    // IDs up to this far below `first_id` are this tester's earlier streams. Other IDs are foreign.
    constexpr std::uint32_t earlier_ids = 1U << 20U;
    const std::optional<Probe> probe = read_probe(frame);
    if (!probe) return false;
    const std::uint32_t index = probe->stream - set_.first_id;
    if (index >= set_.streams.size()) {
      if (set_.first_id - probe->stream <= earlier_ids) draining_ = time;
      return false;
    }
    StreamRun& stream = set_.streams[index];
    const StreamPlan& plan = stream.plan();
    if (plan.to == every_end) set_.heard_at[index][end] = true;
    if (plan.to == end && (!plan.inspected || is_undamaged_probe(frame, plan.from, end)))
      stream.receive(*probe, time);
    // Broadcasts do not count as activity, since a loop in the network would repeat them forever.
    return plan.to != every_end;
  }

  StreamSet& set_;
  std::vector<Input> inputs_;
  std::size_t reviewed_ = 0;
  Time draining_{};
};

}  // namespace

std::unique_ptr<PollTask> make_probe_receiver(StreamSet& set) { return std::make_unique<ProbeReceiver>(set); }

}  // namespace linksmith::inline tester
