#include "driver/nic.h"

#include <rte_mbuf_dyn.h>

#include <cmath>
#include <cstring>
#include <fstream>
#include <numeric>

namespace linksmith::test_driver {
namespace {

constexpr std::int64_t us = 1000;
constexpr std::int64_t ms = 1000 * us;
constexpr std::uint64_t clock_offset = 0x1234'5678'9abc'def0;

// The payload of the frames that arrive by themselves.
struct [[gnu::packed]] Payload {
  std::uint16_t magic = 0x7e57;
  std::uint32_t number;
  std::uint32_t flow;
  std::int64_t arrival;
};
constexpr std::size_t payload_offset = 42;

std::span<const std::uint8_t> write_frame(std::span<std::uint8_t> frame, const Payload& payload) {
  const auto put = [&](std::size_t offset, std::size_t value) {
    frame[offset] = static_cast<std::uint8_t>(value >> 8U);
    frame[offset + 1] = static_cast<std::uint8_t>(value);
  };
  put(0, 0x0200);
  put(12, RTE_ETHER_TYPE_IPV4);
  put(14, 0x4500);
  put(16, frame.size() - 14);
  put(22, 0x4011);
  put(34, 1000 + payload.flow);
  put(38, frame.size() - 34);
  std::memcpy(&frame[payload_offset], &payload, sizeof payload);
  return frame;
}

// Of the addresses and ports of untagged IPv4. Anything else goes to the first queue.
std::size_t hash_of(std::span<const std::uint8_t> frame) {
  if (frame[12] != 8 || frame[13] != 0) return 0;
  const auto mix = [](std::uint64_t sum, std::uint8_t byte) { return (sum + byte) * 0x9e37'79b9'7f4a'7c15; };
  return std::accumulate(&frame[26], &frame[38], std::uint64_t{0}, mix) >> 40U;
}

}  // namespace

std::int64_t now_ns() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_RAW, &time);
  return time.tv_sec * 1000 * ms + time.tv_nsec;
}

Nic::Nic(Quirks its_quirks, std::size_t end) : quirks(std::move(its_quirks)), end_(end) {
  if (!quirks.cable.empty()) cable_ = plug_in(quirks.cable);
  for (std::size_t i = 0; i < queues.size(); ++i)
    std::tie(queues[i].nic, queues[i].number) = std::pair(this, i);
}

double Nic::tick_ns() const {
  return (quirks.has_ptp ? 1 : 6.4) / (1 + static_cast<double>(quirks.ppm) * 1e-6);
}

std::uint64_t Nic::ticks_at(std::int64_t time) const {
  return clock_offset +
         (quirks.is_stuck ? 0 : static_cast<std::uint64_t>(static_cast<double>(time - origin_) / tick_ns()));
}

double Nic::time_on_wire(std::size_t length) const {
  return static_cast<double>(std::max<std::size_t>(length, 60) + 24) * 8000 /
         static_cast<double>(quirks.megabits) / (1 + static_cast<double>(quirks.ppm) * 1e-6);
}

bool Nic::has_link() const {
  const std::int64_t since_flap = now_ns() - flaps_at;
  return is_started_ && (since_flap < 0 || since_flap > 600 * ms) &&
         (is_speed_fixed_ || !quirks.is_peer_forced) &&
         (fec == RTE_ETH_FEC_MODE_CAPA_MASK(RS) || !quirks.needs_fec);
}

int Nic::start(const rte_eth_conf& settings, std::size_t queue_count) {
  queue_count_ = queue_count;
  hashes_ = settings.rxmode.mq_mode == RTE_ETH_MQ_RX_RSS &&
            (settings.rx_adv_conf.rss_conf.rss_hf & RTE_ETH_RSS_UDP) != 0;
  is_speed_fixed_ =
      settings.link_speeds ==
      (RTE_ETH_LINK_SPEED_FIXED | rte_eth_speed_bitflag(static_cast<std::uint32_t>(quirks.megabits), 1));
  if ((settings.rxmode.offloads & RTE_ETH_RX_OFFLOAD_TIMESTAMP) != 0)
    rte_mbuf_dyn_rx_timestamp_register(&stamp_offset_, &rx_stamp_flag_);
  // As mlx5 does, it honours the TX flag only if the application has registered that by now.
  if (const int bit = rte_mbuf_dynflag_lookup(RTE_MBUF_DYNFLAG_TX_TIMESTAMP_NAME, nullptr);
      bit >= 0 && (settings.txmode.offloads & RTE_ETH_TX_OFFLOAD_SEND_ON_TIMESTAMP) != 0)
    rte_mbuf_dyn_tx_timestamp_register(&stamp_offset_, &tx_stamp_flag_);
  const bool scatters = (settings.rxmode.offloads & RTE_ETH_RX_OFFLOAD_SCATTER) != 0;
  for (Queue& queue : std::span(queues).first(queue_count)) {
    queue.received.set_capacity(queue.rx_size);
    queue.blanks.resize(queue.rx_size *
                        static_cast<std::size_t>(quirks.rings + (scatters ? quirks.scatter_rings : 0)));
    if (rte_pktmbuf_alloc_bulk(queue.pool, queue.blanks.data(), static_cast<unsigned>(queue.blanks.size())) !=
        0) {
      queue.blanks.clear();
      return -ENOMEM;
    }
    // Filled once, so that logging takes no page faults.
    queue.departures.resize(quirks.log.empty() ? 0 : 1'000'000);
    queue.departures.clear();
  }
  is_started_ = true;
  return 0;
}

void Nic::stop() {
  if (std::exchange(is_started_, false) && !quirks.log.empty()) write_log();
  for (Queue& queue : queues) {
    std::ranges::for_each(std::exchange(queue.blanks, {}), rte_pktmbuf_free);
    std::ranges::for_each(queue.received, rte_pktmbuf_free);
    queue.received.clear();
    for (; !queue.sending.empty(); queue.sending.pop_front()) rte_pktmbuf_free(queue.sending.front().first);
  }
}

void Nic::write_log() const {
  std::ofstream log(quirks.log);
  const std::int64_t now = now_ns();
  for (const Queue& queue : queues) {
    for (const auto& [number, flow, arrival, departure] : queue.departures) {
      if (departure <= now) log << number << ' ' << flow << ' ' << arrival << ' ' << departure << '\n';
    }
    for (const auto& [from, to] : queue.pauses) log << "pause " << from << ' ' << to << '\n';
  }
}

void Nic::arrive(std::span<const std::uint8_t> bytes, std::int64_t time) {
  const bool is_multicast = (bytes[0] & 1U) != 0 && bytes[0] != 0xff;
  if (time < origin_ || !(is_multicast ? takes_multicast : is_promiscuous)) return;
  if (time >= flaps_at && time <= flaps_at + 600 * ms) return;
  std::size_t tags = 0;
  while (std::cmp_less(tags, quirks.tags) && (bytes[12 + 4 * tags] == 0x81 || bytes[12 + 4 * tags] == 0x88))
    ++tags;
  if (bytes.size() > mtu + RTE_ETHER_HDR_LEN + 4 * tags) return void(++too_long);
  Queue& queue = queues[hashes_ ? hash_of(bytes) % queue_count_ : 0];
  ++arrivals_;
  if (queue.received.full() || queue.blanks.empty() ||
      (quirks.loses_every != 0 && arrivals_ % quirks.loses_every == 0))
    return void(++missed);
  if (quirks.counts_checksums && arrivals_ % 10 == 0) ++bad_checksums;
  rte_mbuf* const frame = queue.blanks.back();
  queue.blanks.pop_back();
  std::ranges::copy(bytes, rte_pktmbuf_append(frame, static_cast<std::uint16_t>(bytes.size())));
  frame->ol_flags = rx_stamp_flag_;
  if (rx_stamp_flag_ != 0) *RTE_MBUF_DYNFIELD(frame, stamp_offset_, std::uint64_t*) = ticks_at(time);
  queue.received.push_back(frame);
}

void Nic::take_arrivals(std::int64_t now) {
  if (first_arrival_ == 0) first_arrival_ = now + 200 * ms;
  const auto length = static_cast<std::size_t>(quirks.length);
  const std::int64_t visible = now - std::llround(time_on_wire(length));
  for (; generated_ < quirks.frames && first_arrival_ + generated_ * quirks.gap_ns <= visible; ++generated_) {
    thread_local std::array<std::uint8_t, 9300> bytes{};
    const std::int64_t time = first_arrival_ + generated_ * quirks.gap_ns;
    arrive(write_frame(std::span(bytes).first(length),
                       {.number = static_cast<std::uint32_t>(generated_ + 1),
                        .flow = static_cast<std::uint32_t>(generated_ % quirks.flows),
                        .arrival = time}),
           time);
  }
  while (cable_ != nullptr) {
    Lane* lane = nullptr;
    const Lane::Frame* first = nullptr;
    for (Lane& each : (*cable_)[1 - end_]) {
      const Lane::Frame* const own = each.front();
      if (own != nullptr && (first == nullptr || own->begins < first->begins))
        std::tie(lane, first) = std::pair(&each, own);
    }
    if (first == nullptr || first->ends > now) return;
    arrive(first->bytes(), first->begins);
    lane->pop(*first);
  }
}

std::uint16_t Nic::receive(Queue& queue, std::span<rte_mbuf*> frames) {
  const std::int64_t now = now_ns();
  if (!quirks.log.empty() && queue.polled_at != 0 && now - queue.polled_at > 150 * us)
    queue.pauses.push_back({queue.polled_at, now});
  queue.polled_at = now;
  if (quirks.pause_us != 0 && now - queue.paused_at > 3 * ms) {
    for (queue.paused_at = now; now_ns() < now + quirks.pause_us * us;) rte_pause();
  }
  frames = frames.first(std::min(frames.size(), static_cast<std::size_t>(quirks.longest_burst)));
  std::uint16_t count = 0;
  rte_spinlock_lock(&rx_lock_);
  take_arrivals(now_ns());
  for (; count < frames.size() && !queue.received.empty(); queue.received.pop_front()) {
    frames[count++] = queue.received.front();
    if (rte_mbuf* const blank = rte_pktmbuf_alloc(queue.pool)) queue.blanks.push_back(blank);
  }
  rte_spinlock_unlock(&rx_lock_);
  return count;
}

std::size_t Nic::unsent(const Queue& queue) {
  const std::int64_t now = now_ns();
  const auto has_left = [now](const auto& entry) { return entry.second <= now; };
  return static_cast<std::size_t>(queue.sending.end() -
                                  std::ranges::partition_point(queue.sending, has_left));
}

// Frames that wait for a timestamp take no turns with those of other queues.
std::uint16_t Nic::send(Queue& queue, std::span<rte_mbuf*> frames) {
  const std::int64_t now = now_ns();
  for (; !queue.sending.empty() && queue.sending.front().second <= now; queue.sending.pop_front())
    rte_pktmbuf_free(queue.sending.front().first);
  frames = frames.first(std::min(frames.size(), queue.sending.reserve()));
  rte_spinlock_lock(&tx_lock_);
  double& idle_at = tx_stamp_flag_ != 0 ? queue.idle_at : wire_idle_at_;  // since `origin_`
  for (rte_mbuf* const frame : frames) {
    const std::span bytes(rte_pktmbuf_mtod(frame, const std::uint8_t*), frame->data_len);
    idle_at = std::max(idle_at, static_cast<double>(now - origin_));
    if ((frame->ol_flags & tx_stamp_flag_) != 0) {
      const std::uint64_t ticks = *RTE_MBUF_DYNFIELD(frame, stamp_offset_, std::uint64_t*) - clock_offset;
      idle_at = std::max(idle_at, static_cast<double>(ticks) * tick_ns());
    }
    const std::int64_t begins = origin_ + std::llround(idle_at);
    const std::int64_t ends = origin_ + std::llround(idle_at += time_on_wire(bytes.size()));
    queue.sending.push_back({frame, ends});
    if (cable_ != nullptr)
      (*cable_)[end_][queue.number].push(begins + quirks.latency_ns, ends + quirks.latency_ns, bytes);
    if (quirks.log.empty() || bytes.size() < payload_offset + sizeof(Payload)) continue;
    Payload payload{};
    std::memcpy(static_cast<void*>(&payload), &bytes[payload_offset], sizeof payload);
    if (payload.magic == Payload{}.magic)
      queue.departures.push_back({payload.number, payload.flow, payload.arrival, begins});
  }
  rte_spinlock_unlock(&tx_lock_);
  return static_cast<std::uint16_t>(frames.size());
}

}  // namespace linksmith::test_driver
