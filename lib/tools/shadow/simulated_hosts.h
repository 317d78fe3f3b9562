// Simulates the hosts outside the shadow, for connections that the mirror cannot supply: synthetic ones, and
// those that a clone terminates or opens itself, since its sequence numbers differ from production's.
#pragma once

#include <unordered_map>

#include "core/draw.h"
#include "tools/shadow/flow.h"
#include "tools/shadow/tcp_end.h"

namespace linksmith::shadow {

// Sends a frame into the shadow at an edge interface.
using Injector = std::function<void(InterfaceId edge, Bytes frame, const FlowDirection&)>;

// The first payload of a synthetic connection. It contains `carries`, and is HTTP if `profile.is_web`.
std::string first_payload(const FlowProfile& profile, const FlowKey& key, const std::string& carries,
                          std::uint32_t mtu);

class SimulatedHosts {
 public:
  // `mtu` is the smallest MTU in the shadow.
  SimulatedHosts(Injector inject, std::uint32_t mtu, Duration patience, DrawStream draws)
      : inject_(std::move(inject)), mtu_(mtu), patience_(patience), draws_(draws) {}

  // Opens a synthetic connection.
  void call(const FlowRef& flow, InterfaceId edge, const L2Header& l2_header, Time now);
  // Becomes the client of a mirrored connection whose SYN was replayed. feed() then supplies the client's
  // data.
  void take_over(const FlowRef& flow, InterfaceId edge, Time now);
  void feed(const Flow& flow, const Packet& packet, Time now);

  // Receives a frame that left the shadow, of a connection with simulated ends.
  void take(InterfaceId edge, const Packet& packet, const FlowDirection& way, Time now);
  void advance(Time now);

  // Whether the clones may still be processing a connection that call() opened.
  bool is_busy(const Flow& flow, Time now) const;
  bool is_idle() const noexcept { return clients_ == 0; }

 private:
  struct HostEndpoint {
    FlowDirection way;
    InterfaceId edge;
    PacketSpec spec;  // template for the packets that it sends
    Time heard;
    std::optional<TcpEnd> tcp{};
    std::uint64_t said = 0;     // packets sent
    std::uint64_t allowed = 0;  // datagrams that it may have sent by now
    bool was_asked_for_page = false;
    std::uint32_t next_fed = 0;
    bool feed_has_ended = false;
  };

  HostEndpoint& join(const FlowDirection& way, InterfaceId edge, const L2Header& l2_header,
                     const FlowKey& key, Time now);
  void connect(HostEndpoint& endpoint, std::uint32_t first_sequence, bool syn_sent, Time now);
  void send(HostEndpoint& endpoint, const TcpFields& fields, std::string_view payload);
  void answer(InterfaceId edge, const Packet& packet, const FlowDirection& way, Time now);
  std::string next_payload(HostEndpoint& endpoint) const;
  // Sends what is due. These return true when the endpoint has finished.
  bool act(HostEndpoint& endpoint, Time now);
  bool run_tcp(HostEndpoint& endpoint, TcpEnd& tcp, Time now);

  Injector inject_;
  std::uint32_t mtu_;
  Duration patience_;
  DrawStream draws_;
  std::uint64_t drawn_ = 0;
  std::unordered_map<FlowKey, HostEndpoint, HashKey> endpoints_;  // by the key of received packets
  std::size_t clients_ = 0;
};

}  // namespace linksmith::shadow
