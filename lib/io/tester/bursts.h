// The TX and RX burst helpers that all of the tester's tasks use.
#pragma once

#include <rte_mbuf.h>

#include <array>
#include <span>

#include "core/machine.h"
#include "io/port/mbuf_meta.h"
#include "io/port/mbuf_store.h"
#include "io/port/port.h"
#include "link/frame_store.h"

namespace linksmith::inline tester {

// Collects frames, and sends them as one burst. Not thread-safe.
class TxBurst {
 public:
  struct Outcome {
    std::size_t sent;
    std::uint64_t unsent_bytes;
  };

  explicit TxBurst(const MbufPool& pool) : store_(pool, 0) {}

  std::size_t size() const noexcept { return size_; }

  // Adds blank frames for the caller to fill, up to burst_size in all. Adds none if the pool is empty.
  std::span<rte_mbuf*> add(std::size_t count) noexcept {
    const std::span frames(frames_.data() + size_, count);
    if (!store_.take_blanks(frames)) return {};
    size_ += count;
    return frames;
  }

  // Sends the burst and empties it. Frames that the port refuses are dropped. See Port::send_at() for
  // `times`.
  Outcome send(Port& port, std::span<const Time> times = {}) noexcept {
    const std::span frames(frames_.data(), std::exchange(size_, 0));
    Outcome outcome{frames.empty() ? 0 : times.empty() ? port.send(frames) : port.send_at(frames, times), 0};
    for (rte_mbuf* const frame : frames.subspan(outcome.sent))
      outcome.unsent_bytes += MbufStore::length(frame);
    store_.discard(frames.subspan(outcome.sent));
    return outcome;
  }

  // Sends one frame by itself, and returns whether the port took it.
  bool send_copy(Bytes bytes, Endpoint to) noexcept {
    for (rte_mbuf* const frame : add(1)) {
      std::ranges::copy(bytes, MbufStore::resize(frame, static_cast<std::uint32_t>(bytes.size())));
      meta(frame) = {machine_time(), to.channel};
    }
    return send(*to.port).sent == 1;
  }

  MbufMeta& meta(rte_mbuf* frame) const noexcept { return meta_field_.of(frame); }

 private:
  MbufStore store_;
  MbufMetaField meta_field_;
  std::array<rte_mbuf*, burst_size> frames_{};
  std::size_t size_ = 0;
};

// Receives bursts from one port. Not thread-safe.
class RxBurst {
 public:
  struct Outcome {
    std::size_t count = 0;
    Time now{};
  };

  // With `uses_stamps`, a frame's arrival time is the port's RX timestamp. Otherwise it is the time
  // of polling.
  RxBurst(Port& port, bool uses_stamps) : port_(&port), uses_stamps_(uses_stamps) {}

  Port& port() const noexcept { return *port_; }
  const MbufMeta& meta(rte_mbuf* frame) const noexcept { return meta_field_.of(frame); }

  // Receives up to one burst, calls take(frame, arrival) for each frame, and then frees the frames.
  template <class Take>
  Outcome receive(Take take) const noexcept {
    std::array<rte_mbuf*, burst_size> burst;
    const std::span frames(burst.data(), port_->receive(burst));
    if (frames.empty()) return {};
    // The clock is read after receiving, so that no frame seems faster than it was.
    const Time now = machine_time();
    for (rte_mbuf* const frame : frames) take(frame, uses_stamps_ ? meta_field_.of(frame).arrival : now);
    rte_pktmbuf_free_bulk(frames.data(), static_cast<unsigned>(frames.size()));
    return {frames.size(), now};
  }

 private:
  Port* port_;
  bool uses_stamps_;
  MbufMetaField meta_field_;
};

}  // namespace linksmith::inline tester
