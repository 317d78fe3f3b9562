#include <algorithm>
#include <array>

#include "base/machine.h"
#include "dataplane/label.h"
#include "dataplane/tester.h"

namespace linksmith {
namespace {

class Stats final : public Role {
 public:
  Stats(StreamSet& set, Port& port)
      : set_(set), port_(port), by_channel_(std::ranges::max(set.channels) + 1) {
    for (std::size_t i = 0; i < set.streams.size(); ++i) by_channel_[set.channels[i]] = &set.streams[i];
  }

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
  void take(rte_mbuf* frame, Time now) noexcept {
    const std::uint32_t channel = label_.of(frame).channel;
    if (channel >= by_channel_.size() || by_channel_[channel] == nullptr) return;
    if (const std::optional<Probe> probe =
            read_probe({rte_pktmbuf_mtod(frame, std::uint8_t*), frame->data_len})) {
      by_channel_[channel]->receive(*probe, now);
    }
  }

  StreamSet& set_;
  Port& port_;
  std::vector<StreamRun*> by_channel_;
  LabelField label_;
  std::size_t reviewed_ = 0;
};

}  // namespace

std::unique_ptr<Role> make_stats(StreamSet& set, Port& port) { return std::make_unique<Stats>(set, port); }

}  // namespace linksmith
