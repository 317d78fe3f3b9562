// The table of active connections.
#pragma once

#include <functional>

#include "tools/shadow/flow.h"

namespace linksmith::shadow {

class ConnectionTable {
 public:
  static constexpr std::size_t most_flows = 250'000;

  // Returns null if the table is full. Synthetic connections are always admitted.
  FlowRef open(Flow flow, Flow::Source source, Time now) {
    if (flows_.size() >= most_flows && source != Flow::Source::generator) {
      ++frames_refused_;
      return nullptr;
    }
    flow.number = ++count_;
    flow.source = source;
    flow.began = flow.last_progress = flow.heard = now;
    return flows_.emplace_back(std::make_shared<Flow>(std::move(flow)));
  }

  // Retires connections that have been idle for `linger`. Those that are neither closing nor synthetic get a
  // minute more.
  void sweep(Time now, Duration linger, const std::function<void(const Flow&)>& forget) {
    std::erase_if(flows_, [&](const FlowRef& flow) {
      flow->retired =
          now > flow->heard + linger + std::chrono::seconds(flow->ending || flow->script ? 0 : 60);
      if (flow->retired) forget(*flow);
      return flow->retired;
    });
  }

  std::uint64_t frames_refused() const noexcept { return frames_refused_; }

 private:
  std::vector<FlowRef> flows_;
  std::uint64_t count_ = 0;
  std::uint64_t frames_refused_ = 0;
};

// Updates a connection from one of its frames. The initiator's first frame is kept for the filters.
inline void note_frame(const FlowDirection& way, const Packet& packet, bool is_from_its_end, Time now) {
  Flow& flow = *way.flow;
  flow.heard = now;
  flow.ending = flow.ending || packet.has(tcp_flag::fin | tcp_flag::reset);
  if (way.backward || !is_from_its_end) return;
  if (flow.first_frame.empty() || (!flow.origin && !flow.edge && !flow.script)) {
    flow.key = packet.key;
    flow.first_frame.assign(packet.frame.begin(), packet.frame.end());
  }
  if (flow.request.empty() && !flow.script) flow.request = packet.payload;
}

// Creates a connection from the first of its frames that is seen.
inline Flow flow_from(const Packet& packet, bool is_answer, std::optional<FunctionId> origin) {
  Flow flow;
  flow.key = is_answer ? reversed(packet.key) : packet.key;
  // An answer that leaves a function comes from a server in or behind it, so the function is not the origin.
  flow.origin = is_answer ? std::nullopt : origin;
  flow.is_whole = packet.is_tcp() ? packet.opens() : !is_answer;
  return flow;
}

}  // namespace linksmith::shadow
