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
  NicClock& clock = clock_.value();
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

DepartureTimes::DepartureTimes(const Device& device, std::uint16_t queue) : device_(device), queue_(queue) {
  if (device.sends_on_time()) stamps_.emplace(true);
}

Time DepartureTimes::next_departure(Time now) noexcept {
  if (now >= next_look_) [[unlikely]] {
    look_at_ring(now);
  }
  return std::max(now, idle_at_);
}

// The ring drains more slowly than the speed suggests if other queues share the wire, if the NIC's clock is
// slow, or if the peer sends pause frames. Drivers count the offset of a descriptor from either end, so this
// samples the whole ring. They report finished descriptors late and in batches, hence the margin.
void DepartureTimes::look_at_ring(Time now) noexcept {
  constexpr int step = 64;
  constexpr int margin = 3 * step;
  next_look_ = now + std::chrono::milliseconds(1);
  int waiting = -margin;
  for (int offset = 0; offset < device_.tx_descriptors(); offset += step) {
    if (rte_eth_tx_descriptor_status(device_.id(), queue_, static_cast<std::uint16_t>(offset)) ==
        RTE_ETH_TX_DESC_FULL)
      waiting += step;
  }
  // Some drivers learn of finished descriptors only while they send, so an idle ring may look full.
  if (waiting > 0 && now - idle_at_ < Device::send_lead)
    idle_at_ = std::max(idle_at_, now + waiting * frame_time_);
}

void DepartureTimes::prepare(std::span<rte_mbuf* const> frames, std::span<const Time> times) noexcept {
  const Time now = machine_time();
  if (!stamps_) times = {};
  if (!times.empty()) {
    if (!clock_) clock_ = device_.clock();
    clock_.value().follow(now);
  }
  const std::uint64_t speed = device_.wire_speed();
  const double byte_time = speed == 0 ? 0 : 8e9 / static_cast<double>(speed);
  Time start = std::max(now, idle_at_);
  std::uint64_t bytes = 0;
  std::uint64_t all_bytes = 0;
  Time end = start;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    rte_mbuf* const frame = frames[i];
    if (stamps_) frame->ol_flags &= ~stamps_->flag();
    // Waiting costs the NIC a descriptor, so a frame that is due by its turn anyway gets no time.
    if (stamps_ && clock_ && !times.empty() && times[i] > (i == 0 ? now : end + Duration(1))) {
      frame->ol_flags |= stamps_->flag();
      stamps_->of(frame) = clock_->ticks_at(times[i]);
      if (times[i] > end) std::tie(start, bytes) = std::pair(times[i], 0U);
    }
    bytes += wire_bytes(frame->pkt_len);
    all_bytes += wire_bytes(frame->pkt_len);
    ends_[i] = end = start + Duration(static_cast<std::int64_t>(static_cast<double>(bytes) * byte_time));
  }
  frame_time_ =
      Duration(static_cast<std::int64_t>(static_cast<double>(all_bytes / frames.size()) * byte_time));
}

void DepartureTimes::note_sent(std::size_t count) noexcept {
  if (count != 0) idle_at_ = ends_[count - 1];
}

}  // namespace linksmith::inline port
