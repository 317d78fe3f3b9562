// Plays the hosts outside the shadow, for the flows that the mirror cannot supply: synthetic ones, and those
// that a clone takes or opens itself, since it chooses other sequence numbers than production did.
#pragma once

#include <unordered_map>

#include "core/draw.h"
#include "tools/shadow/flow.h"
#include "tools/shadow/tcp_end.h"

namespace linksmith::shadow {

// Sends a frame into the shadow, at a door.
using Injector = std::function<void(PlugId door, Bytes frame, const Way&)>;

// What a synthetic flow says first. It holds `carries`, and is a request for a web page if `sketch` is one.
std::string first_words(const Sketch& sketch, const FlowKey& key, const std::string& carries,
                        std::uint32_t mtu);

class SimulatedHosts {
 public:
  // `mtu` is the least in the shadow.
  SimulatedHosts(Injector inject, std::uint32_t mtu, Duration patience, DrawStream draws)
      : inject_(std::move(inject)), mtu_(mtu), patience_(patience), draws_(draws) {}

  // For a synthetic flow.
  void call(const FlowRef& flow, PlugId door, const Envelope& envelope, Time now);
  // For a mirrored connection whose SYN has gone in. From then on, the mirror gives only the client's bytes.
  void take_over(const FlowRef& flow, PlugId door, Time now);
  void feed(const Flow& flow, const Packet& packet, Time now);

  // A frame that has left the shadow, of a flow whose ends are played.
  void take(PlugId door, const Packet& packet, const Way& way, Time now);
  void advance(Time now);

  // Whether the clones may still be at work on a flow that was called.
  bool is_busy(const Flow& flow, Time now) const;
  bool is_idle() const noexcept { return clients_ == 0; }

 private:
  struct Party {
    Way way;
    PlugId door;
    Draft draft;  // of what it sends
    Time heard;
    std::optional<TcpEnd> tcp{};
    std::uint64_t said = 0;     // packets
    std::uint64_t allowed = 0;  // of datagrams, so far
    bool was_asked_for_page = false;
    std::uint32_t next_fed = 0;
    bool feed_has_ended = false;
  };

  Party& join(const Way& way, PlugId door, const Envelope& envelope, const FlowKey& key, Time now);
  void connect(Party& party, std::uint32_t first_sequence, bool has_called, Time now);
  void send(Party& party, const TcpFields& fields, std::string_view payload);
  void answer(PlugId door, const Packet& packet, const Way& way, Time now);
  std::string next_words(Party& party) const;
  // Whether it has finished.
  bool act(Party& party, Time now);
  bool converse(Party& party, TcpEnd& tcp, Time now);

  Injector inject_;
  std::uint32_t mtu_;
  Duration patience_;
  DrawStream draws_;
  std::uint64_t drawn_ = 0;
  std::unordered_map<FlowKey, Party, HashKey> parties_;  // by what they receive
  std::size_t clients_ = 0;
};

}  // namespace linksmith::shadow
