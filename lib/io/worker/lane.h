// A direction as a worker runs it, and the port at which its frames come in.
#pragma once

#include <vector>

#include "io/port/mbuf_store.h"
#include "io/port/port.h"
#include "io/worker/frame_tap.h"
#include "io/worker/lateness_log.h"
#include "link/pipeline/agenda.h"
#include "link/pipeline/direction.h"

namespace linksmith::inline worker {

class TxBuffer;
struct Lane;

// Describes frames to a FrameTap. The result points into `views`.
inline std::span<const TappedFrame> tapped(std::span<rte_mbuf* const> frames,
                                           std::array<TappedFrame, burst_size>& views) noexcept {
  for (std::size_t i = 0; i < frames.size(); ++i)
    views[i] = {MbufStore::bytes(frames[i]), MbufStore::length(frames[i])};
  return {views.data(), frames.size()};
}

struct RxPort {
  Port* port;  // null for the switches
  bool labelled = port != nullptr && port->labelled();
  bool stamps = port == nullptr || port->stamps();
  bool feeds_lan = false;
  std::vector<Lane*> lanes{};   // by channel; null where there is none
  Time received_until = never;  // a labelled port may still hold frames that arrived after this
  // For a port without stamps.
  Time polled_at = never;
  Time drained_at = never;
  std::size_t full_burst = 32;  // some drivers never give more

  Lane* lane_on(std::uint32_t channel) const noexcept {
    return channel < lanes.size() ? lanes[channel] : nullptr;
  }
};

// Apart from its lane, so that an agenda of thousands stays in the cache.
struct LaneBooking : pipeline::Appointment {
  Lane* lane = nullptr;
};

struct alignas(cache_line) Lane {
  // The time up to which it has seen every frame.
  Time present(Time now) const noexcept { return std::min(now, in.received_until); }

  template <bool Receives>
  [[gnu::always_inline]] void prefetch_state() const noexcept {
    prefetch_between(this, &direction);
    direction.prefetch_state<Receives>();
  }

  const RxPort& in;
  TxBuffer* tx_buffer;  // null if it leads to a switch
  std::uint32_t out_channel;
  std::uint32_t index;
  LaneBooking& booking;
  FrameTap* tap;  // usually null
  mutable LatenessLog lateness;
  pipeline::Direction<MbufStore> direction;
};

}  // namespace linksmith::inline worker
