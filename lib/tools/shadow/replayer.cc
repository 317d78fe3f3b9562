#include "tools/shadow/replayer.h"

namespace linksmith::shadow {

void Replayer::offer(InterfaceId edge, const Packet& packet, const FlowDirection& way, Time now) {
  Replay& replay = replays_.try_emplace(way.flow->number, Replay{way.flow}).first->second;
  const std::size_t own = way.backward ? 1 : 0;
  std::array<std::uint32_t, 2> needs = way.flow->in(Deployment::production).exits;
  // A frame at any other edge has crossed the functions once already, and must wait for its own exit.
  if (!replay.first_edges[own]) replay.first_edges[own] = edge;
  if (replay.first_edges[own] == edge) needs[own] = 0;
  Lane& lane = replay.lanes.try_emplace({edge, way.backward}, Lane{way.backward}).first->second;
  lane.frames.push_back({{packet.frame.begin(), packet.frame.end()}, edge, needs, now});
  release(replay, now);
}

void Replayer::note_exit(InterfaceId edge, const Packet& packet, const FlowDirection& way, Time now) {
  const auto found = replays_.find(way.flow->number);
  if (found == replays_.end()) return;
  if (!way.backward) {
    std::erase_if(found->second.exits, [&](const Exit& exit) { return exit.edge == edge; });
    found->second.exits.push_back({edge, packet.key, L2Header::of(packet.frame)});
  }
  release(found->second, now);
}

void Replayer::send(const Replay& replay, bool backward, Pending& pending) {
  if (backward && !replay.exits.empty()) {
    const auto same = std::ranges::find(replay.exits, pending.edge, &Exit::edge);
    const Exit& exit = same != replay.exits.end() ? *same : replay.exits.back();
    translate(pending.frame, reversed(exit.key));
    readdress(pending.frame, exit.l2_header.returned());
    pending.edge = exit.edge;
  }
  inject_(pending.edge, pending.frame, {replay.flow, backward});
}

void Replayer::release(Replay& replay, Time now) {
  const Flow& flow = *replay.flow;
  const std::array<std::uint32_t, 2>& out = flow.in(Deployment::shadow).exits;
  bool waits = false;
  for (auto& [place, lane] : replay.lanes) {
    for (; !lane.frames.empty(); lane.frames.pop_front()) {
      Pending& next = lane.frames.front();
      const auto lacks = [&](std::size_t way) { return out[way] + replay.excused[way] < next.needs[way]; };
      if ((lacks(0) || lacks(1)) && now < next.since + patience_ / 2) break;
      // If nothing at all has left the shadow, the host would never have sent this frame, so drop it in the
      // end. A datagram client keeps sending without an answer.
      const bool needs_no_answer = flow.key.protocol != IPPROTO_TCP && !lane.backward;
      if (flow.began_in_shadow &&
          ((lacks(0) && out[0] == 0) || (lacks(1) && out[1] == 0 && !needs_no_answer))) {
        if (now < next.since + 2 * patience_) break;
        continue;
      }
      for (const std::size_t way : {0U, 1U})
        replay.excused[way] = lacks(way) ? next.needs[way] - out[way] : replay.excused[way];
      send(replay, lane.backward, next);
    }
    waits = waits || !lane.frames.empty();
  }
  waits ? void(waiting_.insert(flow.number)) : void(waiting_.erase(flow.number));
}

void Replayer::advance(Time now) {
  for (const std::uint64_t number : std::vector(waiting_.begin(), waiting_.end()))
    release(replays_.at(number), now);
}

std::vector<Frame> Replayer::withdraw(const Flow& flow) {
  std::vector<Frame> frames;
  waiting_.erase(flow.number);
  auto node = replays_.extract(flow.number);
  if (node.empty()) return frames;
  for (auto& [place, lane] : node.mapped().lanes) {
    for (Pending& pending : lane.frames) {
      if (!lane.backward) frames.push_back(std::move(pending.frame));
    }
  }
  return frames;
}

}  // namespace linksmith::shadow
