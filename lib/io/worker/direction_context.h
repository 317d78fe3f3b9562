// A worker's state for each direction that it runs, and for each port that it receives from.
#pragma once

#include <vector>

#include "io/port/mbuf_store.h"
#include "io/port/port.h"
#include "io/worker/arrival_gate.h"
#include "io/worker/frame_tap.h"
#include "io/worker/lateness_log.h"
#include "link/pipeline/direction.h"
#include "link/pipeline/timer_queue.h"

namespace linksmith::inline worker {

class TxBuffer;
struct DirectionContext;

// Describes frames to a FrameTap. The result points into `views`.
inline std::span<const TappedFrame> tapped(std::span<rte_mbuf* const> frames,
                                           std::array<TappedFrame, burst_size>& views) noexcept {
  for (std::size_t i = 0; i < frames.size(); ++i)
    views[i] = {MbufStore::bytes(frames[i]), MbufStore::length(frames[i])};
  return {views.data(), frames.size()};
}

struct RxPort {
  struct ArrivalOf {
    Time operator()(rte_mbuf* frame) const noexcept { return meta_field.of(frame).arrival; }
    MbufMetaField meta_field;
  };
  using Gate = ArrivalGate<rte_mbuf*, ArrivalOf>;

  Port* port;  // null for the pseudo-port that stands for the LAN switches
  bool has_meta = port != nullptr && port->has_meta();
  bool stamps = port == nullptr || port->stamps();
  bool has_nic_stamps = port != nullptr && port->stamp_lag() != Duration::zero();
  bool loses_times = !stamps && !port->makes_frames();  // frames that wait in its ring then arrive together
  bool feeds_lan = false;
  std::vector<DirectionContext*> contexts{};  // by channel; null where there is none
  const DirectionContext* shard = nullptr;    // set if the port feeds one direction, and that is spread
  Time received_until = never;  // with MbufMeta: frames that arrived after this may still be queued
  // Used to estimate queueing time on a port without RX timestamps.
  Time polled_at = never;
  Time drained_at = never;
  Duration wait{};               // of the latest burst; see Direction::follow_rx_wait()
  std::size_t full_burst = 32;   // the largest burst seen; some drivers never return more than 32
  std::unique_ptr<Gate> gate{};  // set if the NIC stamps frames, and their directions are spread
  Time next_look_at_delays{};

  void look_at_delays(Time now) noexcept;
  DirectionContext* context_on(std::uint32_t channel) const noexcept {
    return channel < contexts.size() ? contexts[channel] : nullptr;
  }
};

// A direction's entry in the timing wheel. It is stored separately, so that thousands of them stay
// in the cache.
struct DirectionTimer : pipeline::TimerEntry {
  DirectionContext* context = nullptr;
};

struct alignas(cache_line) DirectionContext {
  // The time up to which this direction has received every frame.
  Time present(Time now) const noexcept { return std::min(now, in.received_until); }

  // All shards must make a change at one time, so that each orders it alike among the scheduled events.
  Time time_of_change(Time now) const noexcept { return direction.shard().shared ? now : present(now); }

  // When the worker next has to call release().
  Time next_call() const noexcept {
    const Time next = direction.next_deadline();
    return next == never ? next : next - lead;
  }

  template <bool Receives>
  [[gnu::always_inline]] void prefetch_state() const noexcept {
    prefetch_between(this, &direction);
    direction.prefetch_state<Receives>();
  }

  const RxPort& in;
  TxBuffer* tx_buffer;  // null if the direction ends at a LAN's switch
  std::uint32_t out_channel;
  std::uint32_t index;
  DirectionTimer& timer;
  FrameTap* tap;  // usually null
  Duration lead;  // how early the port takes frames
  mutable LatenessLog lateness;
  pipeline::Direction<MbufStore> direction;
};

inline void RxPort::look_at_delays(Time now) noexcept {
  Duration least = Duration::max();
  for (const DirectionContext* const context : contexts) {
    if (context != nullptr) least = std::min(least, context->direction.least_delay());
  }
  gate->set_least_delay(least);
  next_look_at_delays = now + std::ssize(contexts) * std::chrono::microseconds(1);
}

}  // namespace linksmith::inline worker
