// The memory-mapped RX ring (PACKET_RX_RING) of a packet socket. Unlike a socket buffer, its size is not
// capped for unprivileged users.
#pragma once

#include <linux/if_packet.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <atomic>
#include <utility>

#include "core/error.h"
#include "core/immovable.h"
#include "link/packet/kernel_packet.h"

namespace linksmith::inline port {

class PacketRing : Immovable {
 public:
  // The socket must have PACKET_VNET_HDR set. `slots` must be a power of two, and eight slots must fill whole
  // pages. A packet's channel is its ifindex minus `first_interface`. Throws a RunError on failure.
  PacketRing(int socket, unsigned slot_size, unsigned slots, int first_interface)
      : slot_size_(slot_size), slots_(slots), first_interface_(first_interface) {
    constexpr unsigned slots_a_block = 8;
    constexpr std::string_view attempt = "make the ring for a lab's frames";
    const int version = TPACKET_V2;
    const tpacket_req request{slots_a_block * slot_size, slots / slots_a_block, slot_size, slots};
    checked(setsockopt(socket, SOL_PACKET, PACKET_VERSION, &version, sizeof version), attempt);
    checked(setsockopt(socket, SOL_PACKET, PACKET_RX_RING, &request, sizeof request), attempt);
    void* const mapping = mmap(nullptr, slots_ * slot_size_, PROT_READ | PROT_WRITE, MAP_SHARED, socket, 0);
    checked(mapping == MAP_FAILED ? -1 : 0, attempt);
    ring_ = static_cast<std::uint8_t*>(mapping);
  }

  ~PacketRing() { munmap(ring_, slots_ * slot_size_); }

  // Returns the previous batch to the kernel, takes up to `most` new packets, and returns their number.
  std::size_t fetch(std::size_t most) noexcept {
    for (std::size_t i = 0; i < in_hand_; ++i)
      status(oldest_ + i).store(TP_STATUS_KERNEL, std::memory_order_release);
    oldest_ += std::exchange(in_hand_, 0);
    while (in_hand_ < most && is_full(oldest_ + in_hand_)) ++in_hand_;
    return in_hand_;
  }

  // A packet of the current batch; nullopt if it was truncated.
  std::optional<KernelPacket> fetched(std::size_t index) const noexcept {
    std::uint8_t* const start = slot(oldest_ + index);
    const auto& head = *reinterpret_cast<const tpacket2_hdr*>(start);
    if (head.tp_snaplen != head.tp_len) return std::nullopt;
    const auto& from = *reinterpret_cast<const sockaddr_ll*>(start + TPACKET_ALIGN(sizeof head));
    KernelPacket packet{{start + head.tp_mac - vlan_tag_size, vlan_tag_size + head.tp_len},
                        {},
                        (head.tp_status & TP_STATUS_VLAN_VALID) == 0 ? std::uint16_t{0} : head.tp_vlan_tpid,
                        head.tp_vlan_tci,
                        std::chrono::seconds(head.tp_sec) + Duration(head.tp_nsec),
                        static_cast<std::uint32_t>(from.sll_ifindex - first_interface_)};
    std::memcpy(&packet.offloads, start + head.tp_mac - sizeof packet.offloads, sizeof packet.offloads);
    return packet;
  }

  // Samples eight evenly spaced slots: if two are full, at least an eighth of the ring is. Thread-safe.
  bool is_backlogged() const noexcept {
    int full = 0;
    for (std::size_t number = 0; number < slots_; number += slots_ / 8) full += is_full(number) ? 1 : 0;
    return full >= 2;
  }

 private:
  std::uint8_t* slot(std::size_t number) const noexcept {
    return ring_ + (number & (slots_ - 1)) * slot_size_;
  }
  std::atomic_ref<std::uint32_t> status(std::size_t number) const noexcept {
    return std::atomic_ref(reinterpret_cast<tpacket2_hdr*>(slot(number))->tp_status);
  }
  bool is_full(std::size_t number) const noexcept {
    return (status(number).load(std::memory_order_acquire) & TP_STATUS_USER) != 0;
  }

  std::size_t slot_size_;
  std::size_t slots_;
  int first_interface_;
  std::uint8_t* ring_ = nullptr;
  std::size_t oldest_ = 0;
  std::size_t in_hand_ = 0;
};

}  // namespace linksmith::inline port
