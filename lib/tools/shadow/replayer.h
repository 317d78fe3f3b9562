// Replays mirrored frames into the shadow in causal order. A host sent each frame in response to what it had
// received. So a frame waits until as many frames of its connection have left the shadow as had left
// production. Answers are readdressed to match the clones' NATs.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "tools/shadow/simulated_hosts.h"

namespace linksmith::shadow {

class Replayer {
 public:
  Replayer(Injector inject, Duration patience) : inject_(std::move(inject)), patience_(patience) {}

  // Queues a frame that entered production at `edge`.
  void offer(InterfaceId edge, const Packet& packet, const FlowDirection& way, Time now);
  // Notes a frame that left the shadow. It must already be counted in the connection's `exits`.
  void note_exit(InterfaceId edge, const Packet& packet, const FlowDirection& way, Time now);
  void advance(Time now);

  // Forgets the connection, and returns its forward frames that were still waiting.
  std::vector<Frame> withdraw(const Flow& flow);
  bool is_idle() const noexcept { return waiting_.empty(); }

 private:
  struct Pending {
    Frame frame;
    InterfaceId edge;
    std::array<std::uint32_t, 2> needs;  // frames that must exit first: forward, backward
    Time since;
  };

  struct Exit {
    InterfaceId edge;
    FlowKey key;
    L2Header l2_header;
  };

  struct Lane {
    bool backward;
    std::deque<Pending> frames{};
  };

  struct Replay {
    FlowRef flow;
    std::map<std::pair<InterfaceId, bool>, Lane> lanes{};
    std::array<std::optional<InterfaceId>, 2> first_edges{};
    std::vector<Exit> exits{};               // forward exits, one for each edge, newest last
    std::array<std::uint32_t, 2> excused{};  // exits that were awaited but timed out
  };

  void release(Replay& replay, Time now);
  void send(const Replay& replay, bool backward, Pending& pending);

  Injector inject_;
  Duration patience_;
  std::unordered_map<std::uint64_t, Replay> replays_;
  std::set<std::uint64_t> waiting_;
};

}  // namespace linksmith::shadow
