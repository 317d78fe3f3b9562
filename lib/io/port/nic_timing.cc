#include "io/port/nic_timing.h"

#include <rte_ethdev.h>

#include <algorithm>

#include "core/machine.h"
#include "link/packet/headers.h"

namespace linksmith::inline port {

TimestampField::TimestampField(bool is_for_sending) {
  const auto enrol = is_for_sending ? rte_mbuf_dyn_tx_timestamp_register : rte_mbuf_dyn_rx_timestamp_register;
  if (enrol(&offset_, &flag_) != 0)
    throw RunError("DPDK has no room in its mbufs for timestamps: " + system_message(rte_errno));
}

void ArrivalStamps::convert(std::span<rte_mbuf* const> frames) noexcept {
  // Frames with one arrival time are handled together, which is several times faster. A worker that is short
  // of time therefore lets frames share the latest of their times, within this span.
  constexpr Duration shared_span = std::chrono::nanoseconds(500);
  constexpr std::size_t full_burst = 32;
  const Time now = machine_time();
  if (!clock_) clock_ = device_.clock();
  if (!clock_) return;  // the device has not started
  NicClock& clock = *clock_;
  clock.follow(now);
  const Duration span = frames.size() >= full_burst ? shared_span : Duration::zero();
  Time shared = never;
  for (std::size_t i = frames.size(); i-- != 0;) {
    const bool is_stamped = (frames[i]->ol_flags & stamps_.flag()) != 0;
    if (!is_stamped) has_missed_any_.store(true, std::memory_order_relaxed);
    const Time own = is_stamped ? std::clamp(clock.time_of(stamps_.of(frames[i])), latest_, now) : now;
    if (own < shared - span) shared = own;
    meta_field_.of(frames[i]) = {shared, 0};
  }
  latest_ = meta_field_.of(frames.back()).arrival;
}

// A frame that waits for its time holds up only its own queue.
DepartureTimes::DepartureTimes(Device& device, std::uint16_t queue)
    : device_(device),
      queue_(queue),
      idle_at_(device.sends_on_time() ? own_idle_at_ : device.wire_idle_at()),
      next_look_(device.traits().shows_tx_ring ? Time{} : never) {
  if (device.sends_on_time()) stamps_.emplace(true);
}

Time DepartureTimes::next_departure(Time now) noexcept {
  if (now >= next_look_) [[unlikely]] {
    look_at_ring(now);
  }
  return std::max(now, idle_at_.load(std::memory_order_relaxed));
}

// The ring drains more slowly than the speed suggests if the NIC's clock is slow, or if the peer sends pause
// frames. Drivers count the offset of a descriptor from either end, so this samples the whole ring. They
// report finished descriptors late and in batches, hence the margin.
void DepartureTimes::look_at_ring(Time now) noexcept {
  constexpr int step = 64;
  constexpr int margin = 3 * step;
  next_look_ = now + std::chrono::milliseconds(1);
  // Some drivers learn of finished descriptors only while they send, so an idle ring may look full.
  if (!std::exchange(has_sent_, false) || now - start_ > Device::send_lead) return;
  int waiting = -margin;
  for (int offset = 0; offset < device_.tx_descriptors(); offset += step) {
    if (rte_eth_tx_descriptor_status(device_.id(), queue_, static_cast<std::uint16_t>(offset)) ==
        RTE_ETH_TX_DESC_FULL)
      waiting += step;
  }
  const Time idle_at = now + Duration(static_cast<std::int64_t>(waiting * frame_time_));
  if (idle_at > std::max(now, idle_at_.load(std::memory_order_relaxed)))
    idle_at_.store(idle_at, std::memory_order_relaxed);
}

void DepartureTimes::prepare(std::span<rte_mbuf* const> frames, std::span<const Time> times) noexcept {
  const Time now = machine_time();
  if (!stamps_) times = {};
  if (!times.empty() && !clock_) clock_ = device_.clock();
  if (!times.empty() && clock_) clock_->follow(now);
  const std::uint64_t speed = device_.wire_speed();
  const double byte_time = speed == 0 ? 0 : 8e9 / static_cast<double>(speed);
  const auto after = [](Time time, double nanoseconds) {
    return time + Duration(static_cast<std::int64_t>(nanoseconds));
  };
  start_ = std::max(now, idle_at_.load(std::memory_order_relaxed));
  double total = 0;
  // The last time that a frame was given, and how long the wire is sure to be busy from then on.
  Time stamped = now;
  double busy = 0;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    rte_mbuf* const frame = frames[i];
    if (stamps_) frame->ol_flags &= ~stamps_->flag();
    // Waiting costs the NIC a descriptor, so a frame that is due by its turn anyway gets no time.
    if (stamps_ && clock_ && !times.empty() && times[i] > after(stamped, busy + 1)) {
      frame->ol_flags |= stamps_->flag();
      stamps_->of(frame) = clock_->ticks_at(stamped = times[i]);
      busy = 0;
    }
    const double time = wire_bytes(frame->pkt_len) * byte_time;
    ends_[i] = std::max(after(start_, total += time), after(stamped, busy += time));
  }
  constexpr double remembered = 1024;
  const auto count = static_cast<double>(frames.size());
  frame_time_ = frame_time_ == 0 ? total / count : frame_time_ + (total - count * frame_time_) / remembered;
}

void DepartureTimes::note_sent(std::size_t count) noexcept {
  if (count == 0) return;
  has_sent_ = true;
  for (Time before = idle_at_.load(std::memory_order_relaxed);
       !idle_at_.compare_exchange_weak(before, ends_[count - 1] + std::max(before - start_, Duration::zero()),
                                       std::memory_order_relaxed);) {
  }
}

}  // namespace linksmith::inline port
