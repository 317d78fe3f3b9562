#include <array>

#include "base/machine.h"
#include "dataplane/label.h"
#include "dataplane/tester.h"

namespace linksmith {
namespace {

class Stats final : public Role {
 public:
  Stats(StreamSet& set, Port& port) : set_(set), port_(port) {}

  Time poll(Time now) noexcept override {
    std::array<rte_mbuf*, 64> burst;
    const std::span frames(burst.data(), port_.receive(burst));
    if (frames.empty()) {
      // Only with the port empty is silence the network's own. One stream a turn keeps the turn short.
      reviewed_ = (reviewed_ + 1) % set_.streams.size();
      set_.streams[reviewed_].review(now);
      return now;
    }
    now = machine_time();
    for (rte_mbuf* const frame : frames) take(frame, now);
    rte_pktmbuf_free_bulk(frames.data(), static_cast<unsigned>(frames.size()));
    return now;
  }

 private:
  // Probes of earlier streams, and probes that come out at the wrong endpoint, do not count.
  void take(rte_mbuf* frame, Time now) noexcept {
    const std::optional<Probe> probe = read_probe({rte_pktmbuf_mtod(frame, std::uint8_t*), frame->data_len});
    if (!probe) return;
    const std::uint32_t index = probe->stream - set_.first_id;
    if (index < set_.channels.size() && set_.channels[index] == label_.of(frame).channel) {
      set_.streams[index].receive(*probe, now);
    }
  }

  StreamSet& set_;
  Port& port_;
  LabelField label_;
  std::size_t reviewed_ = 0;
};

}  // namespace

std::unique_ptr<Role> make_stats(StreamSet& set, Port& port) { return std::make_unique<Stats>(set, port); }

}  // namespace linksmith
