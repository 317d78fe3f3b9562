// The interface through which bursts of frames are received and sent. One port can serve many endpoints
// (VLANs, or a lab's interfaces), and each of them is a numbered channel of the port.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/immovable.h"
#include "model/result/run_result.h"

struct rte_mbuf;

namespace linksmith::inline port {

// Only one thread may call receive(), and only one may call send().
class Port : Immovable {
 public:
  virtual ~Port() = default;

  // A port with several queues has a shard for each worker, which receives and sends independently of the
  // others. Shard 0 is the port itself, and only it may be started or asked for counters.
  virtual std::size_t shard_count() const noexcept { return 1; }
  virtual Port& shard(std::size_t /*number*/) noexcept { return *this; }

  // Frames that arrive before start() are not received.
  virtual void start() = 0;

  virtual std::size_t receive(std::span<rte_mbuf*> frames) noexcept = 0;
  // Returns how many frames the port accepted. The caller still owns the others, at the end of `frames`.
  virtual std::size_t send(std::span<rte_mbuf*> frames) noexcept = 0;
  // How long before its time a frame may be given to send_at(); 0 if the port sends every frame at once.
  virtual Duration send_lead() const noexcept { return {}; }
  // As send(), for up to a burst of frames, none of which is to leave before its time.
  virtual std::size_t send_at(std::span<rte_mbuf*> frames, std::span<const Time> /*times*/) noexcept {
    return send(frames);
  }
  // Whether sent frames wait in a ring for their turn on a wire.
  virtual bool has_wire() const noexcept { return false; }
  // The earliest time at which a frame that is sent now can begin to leave. Only the sending thread may ask.
  virtual Time next_departure(Time now) noexcept { return now; }

  // Receives and frees the queued frames of all shards. Gives up if more keep arriving.
  void discard_waiting() noexcept;

  // Whether one call of send() may contain frames of several channels.
  virtual bool mixes_channels() const noexcept { return false; }
  // Whether send() refuses frames only when its TX ring is full, and keeps their order, so a retry can work.
  virtual bool fills_up() const noexcept { return false; }
  // Whether the port generates frames on demand, as net_null does, so that it never has a backlog.
  virtual bool makes_frames() const noexcept { return false; }
  // How many frames send() would accept now. Only the in-process wire knows; other ports return nullopt.
  virtual std::optional<std::size_t> room() const noexcept { return std::nullopt; }
  // Whether the RX backlog is so long that the port may soon drop frames. Thread-safe.
  virtual bool is_backlogged() const noexcept { return false; }
  // Retries the connection to the peer, if the driver would not retry by itself. Call it only while idle.
  virtual void reconnect() {}
  // Whether the port has a carrier. One control thread may call this and set_carrier() while frames pass.
  virtual bool connected() noexcept { return true; }
  // Raises or drops the port's own carrier. Returns false if the driver cannot.
  virtual bool set_carrier(bool /*up*/) noexcept { return false; }
  // The negotiated link speed, if the port is a NIC.
  virtual std::optional<BitRate> speed() noexcept { return std::nullopt; }
  // Describes the settings that could not be applied.
  virtual std::vector<std::string> warnings() const { return {}; }

  // Whether frames carry an MbufMeta. If not, they are on channel 0, and arrive when receive() returns them.
  virtual bool has_meta() const noexcept = 0;
  // Whether the frames given to send() must have one.
  virtual bool needs_meta() const noexcept { return has_meta(); }
  // Whether MbufMeta::arrival is a true RX timestamp, and not just the time of the receive() call.
  virtual bool stamps() const noexcept { return has_meta(); }
  // How long after its RX timestamp a frame may take to reach receive(). It depends on the link's speed.
  virtual Duration stamp_lag() const noexcept { return {}; }
  virtual PortAbilities abilities() const { return {}; }
  // The size of the RX ring, if frames that find it full are dropped without any counter showing it in time.
  virtual std::optional<std::size_t> uncounted_ring() const { return std::nullopt; }
  // Cumulative drop counters. One control thread may call this while frames pass.
  virtual PortLosses losses() noexcept = 0;
  // For a trunk: gives a channel its VLAN, and says whether that VLAN's frames are received on it. One thread
  // may call this while frames pass. A channel's VLAN never changes.
  virtual void set_channel(std::uint32_t /*channel*/, std::uint16_t /*vlan*/, bool /*receives*/) noexcept {}
  // The total number of frames whose VLAN matched no channel. Thread-safe.
  virtual std::uint64_t unknown_vlan_frames() const noexcept { return 0; }
  // Whether the interface is known to have gone down or been removed. Call it only while no task is running.
  virtual bool went_down() const noexcept { return false; }
  // A descriptor that is readable while frames are queued; nullopt for a port that must be polled.
  virtual std::optional<int> wake_descriptor() const noexcept { return std::nullopt; }
};

// A channel of a port. If `port` is null, the endpoint is a LAN's switch and `channel` is the LAN's number.
struct Endpoint {
  Port* port = nullptr;
  std::uint32_t channel = 0;
};

}  // namespace linksmith::inline port
