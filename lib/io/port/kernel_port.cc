#include "io/port/kernel_port.h"

#include <fmt/format.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

#include "core/descriptor.h"
#include "core/machine.h"
#include "core/process/sockets.h"
#include "io/port/packet_port.h"

namespace linksmith::inline port {
namespace {

constexpr std::size_t longest_packet = 66 * kibibyte;
// A receive buffer for one packet. The kernel strips the VLAN tag, so the buffer has headroom to reinsert it.
struct Slot {
  OffloadHeader offloads;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(tpacket_auxdata)) + CMSG_SPACE(sizeof(timespec))> notes;
  std::array<iovec, 2> parts;
  std::array<std::uint8_t, vlan_tag_size + longest_packet> bytes;
};

Descriptor packet_socket_for(const std::string& interface) {
  Descriptor made(::socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0));
  if (made.get() < 0 && errno == EPERM) {
    throw RunError(
        fmt::format("using the interface {} needs the capability CAP_NET_RAW; run as root", interface));
  }
  checked(made.get(), "open a packet socket");
  return made;
}

class KernelPort final : public PacketPort {
 public:
  KernelPort(const Interface& interface, const MbufPool& pool)
      : PacketPort(packet_socket_for(interface.name), interface.name, pool), index_(interface.index) {
    set(SOL_PACKET, PACKET_AUXDATA, 1);
    set(SOL_SOCKET, SO_TIMESTAMPNS, 1);
    enlarge(SO_RCVBUFFORCE, SO_RCVBUF);
  }

  void start() override {
    // The kernel leaves promiscuous mode by itself when the socket closes.
    set(SOL_PACKET, PACKET_ADD_MEMBERSHIP, packet_mreq{index_, PACKET_MR_PROMISC, 0, {}});
    attach(index_);
  }

  std::size_t send(std::span<rte_mbuf*> frames) noexcept override {
    std::size_t taken = 0;
    for (std::size_t next = 0; next < frames.size();) {
      const std::size_t sent = send_some(frames.subspan(next, std::min(batch, frames.size() - next)));
      for (std::size_t i = 0; i < sent; ++i) std::swap(frames[taken++], frames[next + i]);
      next += std::max<std::size_t>(sent, 1);  // skip a refused frame, and send the later ones
    }
    rte_pktmbuf_free_bulk(frames.data(), static_cast<unsigned>(taken));
    return taken;
  }

  bool went_down() const noexcept override {
    int unread_error = 0;
    socklen_t size = sizeof unread_error;
    getsockopt(socket(), SOL_SOCKET, SO_ERROR, &unread_error, &size);
    return went_down_ || unread_error == ENETDOWN;
  }

 private:
  std::size_t fetch() noexcept override {
    for (std::size_t i = 0; i < filled_slots_; ++i) {
      Slot& slot = (*slots_)[i];
      slot.parts = {{{&slot.offloads, sizeof slot.offloads}, {&slot.bytes[vlan_tag_size], longest_packet}}};
      messages_[i] = {
          {nullptr, 0, slot.parts.data(), slot.parts.size(), slot.notes.data(), slot.notes.size(), 0}, 0};
    }
    const int count = recvmmsg(socket(), messages_.data(), batch, MSG_DONTWAIT, nullptr);
    // EINVAL means that the kernel dropped a packet whose offloads a virtio-net header cannot describe.
    if (count < 0 && errno == EINVAL) miss();
    if (count < 0 && errno == ENETDOWN) went_down_ = true;
    return filled_slots_ = static_cast<std::size_t>(std::max(count, 0));
  }

  std::optional<KernelPacket> fetched(std::size_t index) noexcept override {
    Slot& slot = (*slots_)[index];
    mmsghdr& message = messages_[index];
    if ((message.msg_hdr.msg_flags & MSG_TRUNC) != 0 || message.msg_len < sizeof(OffloadHeader))
      return std::nullopt;
    const auto details = ancillary_data<tpacket_auxdata>(message.msg_hdr, SOL_PACKET, PACKET_AUXDATA);
    return KernelPacket{
        {slot.bytes.data(), vlan_tag_size + message.msg_len - sizeof(OffloadHeader)},
        slot.offloads,
        (details.tp_status & TP_STATUS_VLAN_VALID) == 0 ? std::uint16_t{0} : details.tp_vlan_tpid,
        details.tp_vlan_tci,
        to_duration(ancillary_data<timespec>(message.msg_hdr, SOL_SOCKET, SCM_TIMESTAMPNS)),
        0};
  }

  // Returns how many of the leading frames were sent.
  std::size_t send_some(std::span<rte_mbuf*> frames) noexcept {
    OffloadHeader no_offloads{};
    std::array<std::array<iovec, 2>, batch> parts;
    std::array<mmsghdr, batch> messages;
    unsigned count = 0;
    for (rte_mbuf* const frame : frames) {
      if (rte_pktmbuf_linearize(frame) != 0) break;
      parts[count] = {
          {{&no_offloads, sizeof no_offloads}, {rte_pktmbuf_mtod(frame, void*), frame->data_len}}};
      messages[count] = {{nullptr, 0, parts[count].data(), parts[count].size(), nullptr, 0, 0}, 0};
      ++count;
    }
    if (count == 0) return 0;
    return static_cast<std::size_t>(std::max(sendmmsg(socket(), messages.data(), count, MSG_DONTWAIT), 0));
  }

  int index_;
  bool went_down_ = false;

  std::unique_ptr<std::array<Slot, batch>> slots_ = std::make_unique_for_overwrite<std::array<Slot, batch>>();
  std::array<mmsghdr, batch> messages_{};
  // Only the slots that the last fetch filled need resetting. Initially that is all of them.
  std::size_t filled_slots_ = batch;
};

}  // namespace

std::unique_ptr<Port> open_kernel_port(const Interface& interface, const MbufPool& pool) {
  return std::make_unique<KernelPort>(interface, pool);
}

}  // namespace linksmith::inline port
