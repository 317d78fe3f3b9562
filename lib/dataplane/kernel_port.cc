#include "dataplane/kernel_port.h"

#include <fmt/core.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <utility>

#include "base/descriptor.h"
#include "base/machine.h"
#include "dataplane/label.h"
#include "packet/segmenter.h"

namespace linksmith {
namespace {

// The kernel's struct virtio_net_hdr, whose header is not valid C++.
struct OffloadHeader {
  static constexpr unsigned needs_checksum = 1;
  static constexpr unsigned udp_segments = 5;

  std::uint8_t flags;
  std::uint8_t segment_type;
  std::uint16_t header_length;
  std::uint16_t segment_size;
  std::uint16_t checksum_start;
  std::uint16_t checksum_offset;
};

constexpr std::size_t batch = 32;
constexpr std::size_t longest_packet = 66 * kibibyte;
// More than NTP can slew the wall clock by between two polls.
constexpr Duration clock_step = std::chrono::microseconds(100);
constexpr int socket_buffer = 32 * mebibyte;

// Room for one packet from the socket. The kernel takes off a VLAN tag; the packet starts late enough to put
// it back.
struct Slot {
  OffloadHeader offloads;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(tpacket_auxdata)) + CMSG_SPACE(sizeof(timespec))> notes;
  std::array<iovec, 2> parts;
  std::array<std::uint8_t, vlan_tag_size + longest_packet> bytes;
};

template <class Note>
Note note_in(msghdr& message, int level, int type) noexcept {
  Note value{};
  for (cmsghdr* note = CMSG_FIRSTHDR(&message); note != nullptr; note = CMSG_NXTHDR(&message, note)) {
    if (note->cmsg_level == level && note->cmsg_type == type)
      std::memcpy(&value, CMSG_DATA(note), sizeof value);
  }
  return value;
}

class KernelPort final : public Port {
 public:
  KernelPort(Interface interface, const MbufPool& pool)
      : interface_(std::move(interface)),
        pool_(pool.get()),
        socket_(socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0)) {
    if (socket_.get() < 0 && errno == EPERM) {
      throw RunError(fmt::format("using the interface {} needs the capability CAP_NET_RAW; run as root",
                                 interface_.name));
    }
    checked(socket_.get(), "open a packet socket");
    for (const int option : {PACKET_VNET_HDR, PACKET_AUXDATA, PACKET_IGNORE_OUTGOING})
      set(SOL_PACKET, option, 1);
    set(SOL_SOCKET, SO_TIMESTAMPNS, 1);
    // Past the host's limits only with privilege over the host.
    for (const auto& [forced, plain] : {std::pair{SO_RCVBUFFORCE, SO_RCVBUF}, {SO_SNDBUFFORCE, SO_SNDBUF}}) {
      if (setsockopt(socket_.get(), SOL_SOCKET, forced, &socket_buffer, sizeof socket_buffer) != 0) {
        set(SOL_SOCKET, plain, socket_buffer);
      }
    }
  }

  void start() override {
    // The kernel ends the membership when the socket closes.
    set(SOL_PACKET, PACKET_ADD_MEMBERSHIP, packet_mreq{interface_.index, PACKET_MR_PROMISC, 0, {}});
    drained_at_ = machine_time();
    const sockaddr_ll address{AF_PACKET, htons(ETH_P_ALL), interface_.index, 0, 0, 0, {}};
    checked(bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
            "attach to " + interface_.name);
  }

  std::size_t receive(std::span<rte_mbuf*> frames) noexcept override {
    if (segmenter_.done() && next_slot_ == filled_slots_) fill_slots();
    std::size_t count = 0;
    while (count < frames.size() && (!segmenter_.done() || open_next_slot())) {
      rte_mbuf* const frame = rte_pktmbuf_alloc(pool_);
      if (frame == nullptr) break;
      const MutableBytes room{rte_pktmbuf_mtod(frame, std::uint8_t*), rte_pktmbuf_tailroom(frame)};
      // A frame that does not fit keeps its length, so that the link drops it for its MTU.
      frame->pkt_len = static_cast<std::uint32_t>(segmenter_.next(room));
      frame->data_len = static_cast<std::uint16_t>(std::min<std::size_t>(frame->pkt_len, room.size()));
      label_.of(frame) = {arrival_, 0};
      frames[count++] = frame;
    }
    return count;
  }

  std::size_t send(std::span<rte_mbuf*> frames) noexcept override {
    std::size_t taken = 0;
    for (std::size_t next = 0; next < frames.size();) {
      const std::size_t sent = send_some(frames.subspan(next, std::min(batch, frames.size() - next)));
      for (std::size_t i = 0; i < sent; ++i) std::swap(frames[taken++], frames[next + i]);
      next += std::max<std::size_t>(sent, 1);  // a frame that is refused does not hold up the others
    }
    rte_pktmbuf_free_bulk(frames.data(), static_cast<unsigned>(taken));
    return taken;
  }

  bool labelled() const noexcept override { return true; }

  std::uint64_t missed() noexcept override {
    tpacket_stats since_last_call{};
    socklen_t size = sizeof since_last_call;
    getsockopt(socket_.get(), SOL_PACKET, PACKET_STATISTICS, &since_last_call, &size);
    return missed_ += since_last_call.tp_drops;
  }

  bool went_down() const noexcept override {
    int unread_error = 0;
    socklen_t size = sizeof unread_error;
    getsockopt(socket_.get(), SOL_SOCKET, SO_ERROR, &unread_error, &size);
    return went_down_ || unread_error == ENETDOWN;
  }

  std::optional<int> wake_descriptor() const noexcept override { return socket_.get(); }

 private:
  template <class Value>
  void set(int level, int option, const Value& value) {
    checked(setsockopt(socket_.get(), level, option, &value, sizeof value),
            "set up the socket on " + interface_.name);
  }

  void fill_slots() noexcept {
    for (std::size_t i = 0; i < filled_slots_; ++i) {
      Slot& slot = (*slots_)[i];
      slot.parts = {{{&slot.offloads, sizeof slot.offloads}, {&slot.bytes[vlan_tag_size], longest_packet}}};
      messages_[i] = {
          {nullptr, 0, slot.parts.data(), slot.parts.size(), slot.notes.data(), slot.notes.size(), 0}, 0};
    }
    earliest_arrival_ = drained_at_;
    const Time before = machine_time();
    const int count = recvmmsg(socket_.get(), messages_.data(), batch, MSG_DONTWAIT, nullptr);
    // The kernel drops a packet whose offloads it cannot describe.
    if (count < 0 && errno == EINVAL) ++missed_;
    if (count < 0 && errno == ENETDOWN) went_down_ = true;
    next_slot_ = 0;
    filled_slots_ = static_cast<std::size_t>(std::max(count, 0));
    if (filled_slots_ < batch) drained_at_ = before;
    // The kernel stamps packets by the wall clock. Reading that first can only make an arrival later.
    const Duration wall_clock = std::chrono::system_clock::now().time_since_epoch();
    filled_at_ = machine_time();
    const Time epoch_before = std::exchange(wall_clock_epoch_, filled_at_ - wall_clock);
    // If the wall clock was stepped forward, the stamps would let frames leave early.
    if (wall_clock_epoch_ + clock_step < epoch_before) earliest_arrival_ = drained_at_ = filled_at_;
  }

  bool open_next_slot() noexcept {
    for (; next_slot_ < filled_slots_; ++missed_) {
      const std::size_t index = next_slot_++;
      if (const std::optional<Segmenter> segmenter = open_slot((*slots_)[index], messages_[index])) {
        segmenter_ = *segmenter;
        const Duration stamp =
            to_duration(note_in<timespec>(messages_[index].msg_hdr, SOL_SOCKET, SCM_TIMESTAMPNS));
        arrival_ = std::clamp(wall_clock_epoch_ + stamp, earliest_arrival_, filled_at_);
        return true;
      }
    }
    return false;
  }

  static std::optional<Segmenter> open_slot(Slot& slot, mmsghdr& message) noexcept {
    if ((message.msg_hdr.msg_flags & MSG_TRUNC) != 0 || message.msg_len < sizeof(OffloadHeader))
      return std::nullopt;
    const OffloadHeader& header = slot.offloads;
    Offloads offloads{(header.flags & OffloadHeader::needs_checksum) != 0, header.checksum_start,
                      header.checksum_offset, header.segment_size,
                      header.segment_type == OffloadHeader::udp_segments};
    const MutableBytes room(slot.bytes.data(), vlan_tag_size + message.msg_len - sizeof header);
    const auto details = note_in<tpacket_auxdata>(message.msg_hdr, SOL_PACKET, PACKET_AUXDATA);
    if ((details.tp_status & TP_STATUS_VLAN_VALID) == 0)
      return Segmenter::open(room.subspan(vlan_tag_size), offloads);
    std::memmove(room.data(), room.data() + vlan_tag_size, ether_type_offset);
    store16(slot.bytes, ether_type_offset, details.tp_vlan_tpid);
    store16(slot.bytes, ether_type_offset + 2, details.tp_vlan_tci);
    offloads.checksum_start += vlan_tag_size;
    return Segmenter::open(room, offloads);
  }

  // How many from the front were sent.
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
    return static_cast<std::size_t>(
        std::max(sendmmsg(socket_.get(), messages.data(), count, MSG_DONTWAIT), 0));
  }

  Interface interface_;
  rte_mempool* pool_;
  LabelField label_;
  Descriptor socket_;
  std::atomic<std::uint64_t> missed_ = 0;
  bool went_down_ = false;

  std::unique_ptr<std::array<Slot, batch>> slots_ = std::make_unique_for_overwrite<std::array<Slot, batch>>();
  std::array<mmsghdr, batch> messages_{};
  // Only the slots that were filled need preparing again; at first, all do.
  std::size_t filled_slots_ = batch;
  std::size_t next_slot_ = batch;
  Time drained_at_{};  // the socket was empty at this time or later
  Time earliest_arrival_{};
  Time filled_at_{};
  Time wall_clock_epoch_ = Time::min();

  Segmenter segmenter_;
  Time arrival_{};
};

}  // namespace

std::unique_ptr<Port> open_kernel_port(const Interface& interface, const MbufPool& pool) {
  return std::make_unique<KernelPort>(interface, pool);
}

}  // namespace linksmith
