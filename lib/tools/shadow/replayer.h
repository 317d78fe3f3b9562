// Sends mirrored frames into the shadow in an order that could have happened there. A host said what it said
// because of what it had been sent. So its frame waits until as much of the flow has come out of the shadow
// as had come out of production, and an answer goes to the addresses that the clones gave the flow.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "tools/shadow/simulated_hosts.h"

namespace linksmith::shadow {

class Replayer {
 public:
  Replayer(Injector inject, Duration patience) : inject_(std::move(inject)), patience_(patience) {}

  // A frame that has reached production at that door.
  void offer(PlugId door, const Packet& packet, const Way& way, Time now);
  // One that has left the shadow, and has been counted in its trail.
  void note_exit(PlugId door, const Packet& packet, const Way& way, Time now);
  void advance(Time now);

  // Gives back the flow's forward frames that still wait.
  std::vector<Frame> withdraw(const Flow& flow);
  bool is_idle() const noexcept { return waiting_.empty(); }

 private:
  struct Pending {
    Frame frame;
    PlugId door;
    std::array<std::uint32_t, 2> needs;  // exits, forward and back
    Time since;
  };

  struct Exit {
    PlugId door;
    FlowKey key;
    Envelope envelope;
  };

  struct Lane {
    bool backward;
    std::deque<Pending> frames{};
  };

  struct Replay {
    FlowRef flow;
    std::map<std::pair<PlugId, bool>, Lane> lanes{};
    std::array<std::optional<PlugId>, 2> first_doors{};
    std::vector<Exit> exits{};               // forward, by door; the latest last
    std::array<std::uint32_t, 2> excused{};  // exits that were waited for in vain
  };

  void release(Replay& replay, Time now);
  void send(const Replay& replay, bool backward, Pending& pending);

  Injector inject_;
  Duration patience_;
  std::unordered_map<std::uint64_t, Replay> replays_;
  std::set<std::uint64_t> waiting_;
};

}  // namespace linksmith::shadow
