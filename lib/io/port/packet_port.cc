#include "io/port/packet_port.h"

#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <netinet/in.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/machine.h"

namespace linksmith::inline port {

PacketPort::PacketPort(Descriptor socket, std::string name, const MbufPool& pool)
    : socket_(std::move(socket)), name_(std::move(name)), pool_(pool.get()) {
  for (const int option : {PACKET_VNET_HDR, PACKET_IGNORE_OUTGOING}) set(SOL_PACKET, option, 1);
  enlarge(SO_SNDBUFFORCE, SO_SNDBUF);
}

void PacketPort::enlarge(int forced_option, int option) {
  constexpr int bytes = 32 * mebibyte;
  if (setsockopt(socket(), SOL_SOCKET, forced_option, &bytes, sizeof bytes) != 0)
    set(SOL_SOCKET, option, bytes);
}

void PacketPort::attach(int interface) {
  tallied_at_ = drained_at_ = machine_time();
  const sockaddr_ll address{AF_PACKET, htons(ETH_P_ALL), interface, 0, 0, 0, {}};
  checked(bind(socket(), reinterpret_cast<const sockaddr*>(&address), sizeof address), "attach to " + name_);
}

std::size_t PacketPort::receive(std::span<rte_mbuf*> frames) noexcept {
  if (segmenter_.done() && next_ == count_) refill();
  std::size_t count = 0;
  while (count < frames.size() && (!segmenter_.done() || open_next())) {
    rte_mbuf* const frame = rte_pktmbuf_alloc(pool_);
    if (frame == nullptr) break;
    const MutableBytes room{rte_pktmbuf_mtod(frame, std::uint8_t*), rte_pktmbuf_tailroom(frame)};
    // A frame too long for the mbuf keeps its true `pkt_len`, so that the link drops it as over the MTU.
    frame->pkt_len = static_cast<std::uint32_t>(segmenter_.next(room));
    frame->data_len = static_cast<std::uint16_t>(std::min<std::size_t>(frame->pkt_len, room.size()));
    meta_field_.of(frame) = arrival_;
    frames[count++] = frame;
  }
  return count;
}

PortLosses PacketPort::losses() noexcept {
  tpacket_stats since_last_call{};
  socklen_t size = sizeof since_last_call;
  getsockopt(socket(), SOL_PACKET, PACKET_STATISTICS, &since_last_call, &size);
  return {missed_ += since_last_call.tp_drops};
}

void PacketPort::refill() noexcept {
  // More than NTP can slew the wall clock by between two polls.
  constexpr Duration clock_step = std::chrono::microseconds(100);
  earliest_arrival_ = drained_at_;
  const Time before = machine_time();
  next_ = 0;
  count_ = fetch();
  if (count_ < batch) drained_at_ = before;
  const Time epoch_before = std::exchange(wall_clock_epoch_, wall_clock_epoch(1));
  // Being descheduled between the two clock reads looks like a clock step, and would give every queued frame
  // the same arrival time. So measure the offset again, more carefully.
  if (wall_clock_epoch_ > epoch_before + std::chrono::microseconds(1)) wall_clock_epoch_ = wall_clock_epoch();
  fetched_at_ = machine_time();
  // After a forward step of the wall clock, the kernel's timestamps would let frames leave early.
  if (wall_clock_epoch_ + clock_step < epoch_before) earliest_arrival_ = drained_at_ = fetched_at_;
  // The kernel's drop counter has 32 bits, and an hour of overload can wrap it unless it is read.
  if (fetched_at_ - tallied_at_ > std::chrono::minutes(1)) [[unlikely]] {
    tallied_at_ = fetched_at_;
    losses();
  }
}

bool PacketPort::open_next() noexcept {
  for (; next_ < count_; miss()) {
    const std::optional<KernelPacket> packet = fetched(next_++);
    if (!packet) continue;
    if (const std::optional<Segmenter> segmenter = packet->open()) {
      segmenter_ = *segmenter;
      arrival_ = {std::clamp(wall_clock_epoch_ + packet->stamp, earliest_arrival_, fetched_at_),
                  packet->channel};
      return true;
    }
  }
  return false;
}

}  // namespace linksmith::inline port
