#include <algorithm>
#include <array>

#include "base/machine.h"
#include "dataplane/label.h"
#include "dataplane/mbuf_store.h"
#include "dataplane/tester.h"

namespace linksmith {
namespace {

class Stats final : public Role {
 public:
  explicit Stats(StreamSet& set) : set_(set) {
    for (EndId end = 0; end < set.ends.size(); ++end) {
      const auto [port, channel] = set.ends[end];
      if (port == nullptr) continue;
      auto tap = std::ranges::find(taps_, port, &Tap::port);
      if (tap == taps_.end())
        tap = taps_.insert(tap, {port, port->labelled(), port->stamps() && !port->room()});
      if (tap->ends.size() <= channel) tap->ends.resize(channel + 1, every_end);
      tap->ends[channel] = end;
    }
  }

  Time poll(Time now) noexcept override {
    bool heard = false;
    for (const Tap& tap : taps_) heard = listen(tap) || heard;
    // Only with no probe waiting is silence the network's own. One stream a turn keeps the turn short.
    if (!heard) set_.streams[reviewed_++ % set_.streams.size()].review(now, draining_);
    return now;
  }

 private:
  struct Tap {
    Port* port;
    bool labelled;
    bool stamps;                // not the in-process wire, whose label is the emulator's word
    std::vector<EndId> ends{};  // by channel
  };

  // Whether there were probes.
  bool listen(const Tap& tap) noexcept {
    std::array<rte_mbuf*, 64> burst;
    const std::span frames(burst.data(), tap.port->receive(burst));
    if (frames.empty()) return false;
    const Time now = machine_time();
    bool heard = false;
    for (rte_mbuf* const frame : frames) {
      const Label label = tap.labelled ? label_.of(frame) : Label{};
      if (label.channel < tap.ends.size() && tap.ends[label.channel] != every_end)
        heard =
            take(MbufStore::bytes(frame), tap.ends[label.channel], tap.stamps ? label.arrival : now) || heard;
    }
    rte_pktmbuf_free_bulk(frames.data(), static_cast<unsigned>(frames.size()));
    return heard;
  }

  bool take(Bytes frame, EndId end, Time time) noexcept {
    // Those with other ids are not this tester's.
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
    // A loop in the network repeats broadcasts without end.
    return plan.to != every_end;
  }

  StreamSet& set_;
  std::vector<Tap> taps_;
  LabelField label_;
  std::size_t reviewed_ = 0;
  Time draining_{};
};

}  // namespace

std::unique_ptr<Role> make_stats(StreamSet& set) { return std::make_unique<Stats>(set); }

}  // namespace linksmith
