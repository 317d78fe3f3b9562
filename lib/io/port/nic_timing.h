// When frames reach a NIC and when they leave it, for one thread's queues.
#pragma once

#include <array>
#include <atomic>
#include <span>

#include "io/port/device.h"
#include "io/port/mbuf_meta.h"
#include "link/frame_store.h"

namespace linksmith::inline port {

// DPDK's timestamp field, and the flag that says that an mbuf's is set.
class TimestampField {
 public:
  // Drivers look the TX flag up when they start, so make this before.
  explicit TimestampField(bool is_for_sending);

  std::uint64_t& of(rte_mbuf* frame) const noexcept {
    return *reinterpret_cast<std::uint64_t*>(reinterpret_cast<std::byte*>(frame) + offset_);
  }
  std::uint64_t flag() const noexcept { return flag_; }

 private:
  int offset_ = 0;
  std::uint64_t flag_ = 0;
};

// Turns a NIC's RX timestamps into the arrival times of MbufMeta.
class ArrivalStamps {
 public:
  explicit ArrivalStamps(const Device& device) : device_(device) {}

  // A frame that the NIC did not stamp arrives now.
  void convert(std::span<rte_mbuf* const> frames) noexcept;
  // Thread-safe.
  bool has_missed_any() const noexcept { return has_missed_any_.load(std::memory_order_relaxed); }

 private:
  const Device& device_;
  TimestampField stamps_{false};
  MbufMetaField meta_field_;
  std::optional<NicClock> clock_;
  Time latest_{};
  std::atomic<bool> has_missed_any_ = false;
};

// Follows how long the frames in a TX ring will keep the wire busy, and gives them their sending times.
class DepartureTimes {
 public:
  DepartureTimes(Device& device, std::uint16_t queue);

  // See Port.
  Time next_departure(Time now) noexcept;
  // Call this before the frames go to the driver. `times` may be empty.
  void prepare(std::span<rte_mbuf* const> frames, std::span<const Time> times) noexcept;
  // Call this afterwards, with the number that the driver took.
  void note_sent(std::size_t count) noexcept;

 private:
  void look_at_ring(Time now) noexcept;

  const Device& device_;
  std::uint16_t queue_;
  std::optional<TimestampField> stamps_;
  std::optional<NicClock> clock_;
  std::atomic<Time> own_idle_at_{};
  std::atomic<Time>& idle_at_;
  Time start_{};                         // of the frames that prepare() saw
  std::array<Time, burst_size> ends_{};  // of each of them
  double frame_time_ = 0;                // the mean time on the wire of the last thousand frames or so
  bool has_sent_ = false;                // since the last look at the ring
  Time next_look_;
};

}  // namespace linksmith::inline port
