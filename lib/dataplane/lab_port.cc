#include "dataplane/lab_port.h"

#include <linux/filter.h>
#include <linux/if_packet.h>
#include <netinet/in.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "base/machine.h"
#include "dataplane/mbuf_store.h"
#include "dataplane/packet_port.h"
#include "packet/coalescer.h"
#include "shape/packing.h"

namespace linksmith {
namespace {

// A NIC merges frames only under load. So does this, and lighter traffic is taken in frame by frame, whatever
// the timing: merging changes how many acknowledgements a host sends.
class LoadGauge {
 public:
  bool is_heavy(std::size_t frames, Time now) noexcept {
    if (now >= period_end_) {
      heavy_ = count_ >= heavy_count && now < period_end_ + period;
      count_ = 0;
      period_end_ = now + period;
    }
    count_ += frames;
    return heavy_ || count_ >= heavy_count;
  }

 private:
  static constexpr Duration period = std::chrono::milliseconds(10);
  static constexpr std::size_t heavy_count = 400;

  Time period_end_{};
  std::size_t count_ = 0;
  bool heavy_ = false;
};

// A socket filter that searches the channels by halves.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the count of channels has bits
void add_search(std::vector<sock_filter>& code, std::span<const std::uint32_t> channels) {
  constexpr std::size_t most_in_a_row = 32;
  if (channels.size() > most_in_a_row) {
    const std::size_t half = channels.size() / 2;
    code.push_back({BPF_JMP | BPF_JGE | BPF_K, 0, 1, Hub::first_interface + channels[half]});
    const std::size_t jump = code.size();
    code.push_back({BPF_JMP | BPF_JA, 0, 0, 0});
    add_search(code, channels.first(half));
    code[jump].k = static_cast<std::uint32_t>(code.size() - jump - 1);
    return add_search(code, channels.subspan(half));
  }
  for (std::size_t i = 0; i < channels.size(); ++i)
    code.push_back({BPF_JMP | BPF_JEQ | BPF_K, static_cast<std::uint8_t>(channels.size() - i), 0,
                    Hub::first_interface + channels[i]});
  code.insert(code.end(), {{BPF_RET | BPF_K, 0, 0, 0}, {BPF_RET | BPF_K, 0, 0, ~0U}});
}

class LabPort final : public PacketPort {
 public:
  LabPort(Hub hub, const MbufPool& pool, unsigned ring_slots)
      : PacketPort(std::move(hub.socket), "the lab's interfaces", pool),
        most_merged_(std::move(hub.most_merged)),
        ring_slots_(ring_slots) {
    set(SOL_PACKET, PACKET_VERSION, static_cast<int>(TPACKET_V2));
    // A new veth's queue is switched on only some time after its carrier.
    set(SOL_PACKET, PACKET_QDISC_BYPASS, 1);
    constexpr unsigned slots_a_block = 8;
    set(SOL_PACKET, PACKET_RX_RING,
        tpacket_req{slots_a_block * Hub::slot_size, ring_slots / slots_a_block, Hub::slot_size, ring_slots});
    void* const mapping = mmap(nullptr, ring_bytes_, PROT_READ | PROT_WRITE, MAP_SHARED, socket(), 0);
    checked(mapping == MAP_FAILED ? -1 : 0, "map the ring for the lab's frames");
    ring_ = static_cast<std::uint8_t*>(mapping);
  }

  ~LabPort() override { munmap(ring_, ring_bytes_); }

  void receive_only(std::span<const std::uint32_t> channels) {
    std::vector<sock_filter> code{
        {BPF_LD | BPF_W | BPF_ABS, 0, 0, static_cast<std::uint32_t>(SKF_AD_OFF + SKF_AD_IFINDEX)}};
    add_search(code, channels);
    const sock_fprog program{static_cast<std::uint16_t>(code.size()), code.data()};
    checked(setsockopt(socket(), SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof program),
            "give one of several workers so many of the lab's interfaces (use more workers, or only one)");
  }

  void start() override { attach(0); }

  // If two of eight slots around the ring are full, an eighth of it is.
  bool crowded() const noexcept override {
    int full = 0;
    for (std::size_t offset = 0; offset < ring_bytes_; offset += ring_bytes_ / 8) {
      auto& head = *reinterpret_cast<tpacket2_hdr*>(ring_ + offset);
      full += (std::atomic_ref(head.tp_status).load(std::memory_order_relaxed) & TP_STATUS_USER) != 0 ? 1 : 0;
    }
    return full >= 2;
  }

  // The frames are at most a burst, and all of one channel.
  std::size_t send(std::span<rte_mbuf*> frames) noexcept override {
    const Label label = label_of(frames.front());
    const std::size_t most_merged =
        load_.is_heavy(frames.size(), label.arrival) ? most_merged_[label.channel] : 1;
    address_.sll_ifindex = Hub::first_interface + static_cast<int>(label.channel);
    for (std::size_t i = 0; i < frames.size(); ++i) {
      rte_pktmbuf_linearize(frames[i]);
      bytes_[i] = MbufStore::bytes(frames[i]);
    }
    std::size_t count = 0;
    iovec* part = parts_.data();
    for (std::size_t first = 0; first < frames.size(); first += packets_[count++].frames)
      compose(count, std::span(bytes_).subspan(first, std::min(most_merged, frames.size() - first)), part);

    std::size_t taken = 0;
    for (std::size_t packet = 0, frame = 0; packet < count;) {
      const int result =
          sendmmsg(socket(), &messages_[packet], static_cast<unsigned>(count - packet), MSG_DONTWAIT);
      if (result <= 0) frame += packets_[packet++].frames;  // one that is refused does not hold up the others
      for (int sent = 0; sent < result; ++sent, ++packet) {
        for (std::size_t i = 0; i < packets_[packet].frames; ++i) std::swap(frames[taken++], frames[frame++]);
      }
    }
    rte_pktmbuf_free_bulk(frames.data(), static_cast<unsigned>(taken));
    return taken;
  }

 private:
  struct Outgoing {
    OffloadHeader offloads;
    std::size_t frames;
    Coalesced run;
  };

  // Makes a message of the first frame, or of as many as merge with it.
  void compose(std::size_t number, std::span<const Bytes> frames, iovec*& part) noexcept {
    Outgoing& packet = packets_[number];
    iovec* const first_part = part;
    *part++ = {&packet.offloads, sizeof packet.offloads};
    packet.offloads = {};
    packet.frames = 1;
    std::size_t header_size = 0;
    if (const std::optional<Coalesced> run = coalesce(frames)) {
      constexpr std::uint16_t tcp_checksum_offset = 16;
      header_size = run->header_size;
      packet = {
          {OffloadHeader::needs_checksum,
           static_cast<std::uint8_t>(run->ipv6 ? OffloadHeader::tcp6_segments : OffloadHeader::tcp4_segments),
           static_cast<std::uint16_t>(header_size), static_cast<std::uint16_t>(run->segment_size),
           static_cast<std::uint16_t>(run->transport), tcp_checksum_offset},
          run->frames,
          *run};
      *part++ = {packet.run.header.data(), header_size};
    }
    for (const Bytes frame : frames.first(packet.frames))
      *part++ = {const_cast<std::uint8_t*>(frame.data()) + header_size, frame.size() - header_size};
    messages_[number] = {
        {&address_, sizeof address_, first_part, static_cast<std::size_t>(part - first_part), nullptr, 0, 0},
        0};
  }

  std::uint8_t* slot(std::size_t index) const noexcept {
    return ring_ + ((oldest_ + index) & (ring_slots_ - 1)) * Hub::slot_size;
  }

  std::atomic_ref<std::uint32_t> status(std::size_t index) const noexcept {
    return std::atomic_ref(reinterpret_cast<tpacket2_hdr*>(slot(index))->tp_status);
  }

  std::size_t fetch() noexcept override {
    for (std::size_t i = 0; i < in_hand_; ++i) status(i).store(TP_STATUS_KERNEL, std::memory_order_release);
    oldest_ += std::exchange(in_hand_, 0);
    while (in_hand_ < batch && (status(in_hand_).load(std::memory_order_acquire) & TP_STATUS_USER) != 0)
      ++in_hand_;
    return in_hand_;
  }

  std::optional<Fetched> fetched(std::size_t index) noexcept override {
    std::uint8_t* const start = slot(index);
    const auto& head = *reinterpret_cast<const tpacket2_hdr*>(start);
    if (head.tp_snaplen != head.tp_len) return std::nullopt;
    const auto& from = *reinterpret_cast<const sockaddr_ll*>(start + TPACKET_ALIGN(sizeof head));
    Fetched packet{{start + head.tp_mac - vlan_tag_size, vlan_tag_size + head.tp_len},
                   {},
                   (head.tp_status & TP_STATUS_VLAN_VALID) == 0 ? std::uint16_t{0} : head.tp_vlan_tpid,
                   head.tp_vlan_tci,
                   std::chrono::seconds(head.tp_sec) + Duration(head.tp_nsec),
                   static_cast<std::uint32_t>(from.sll_ifindex - Hub::first_interface)};
    std::memcpy(&packet.offloads, start + head.tp_mac - sizeof packet.offloads, sizeof packet.offloads);
    return packet;
  }

  std::vector<std::uint32_t> most_merged_;
  std::size_t ring_slots_;
  std::size_t ring_bytes_ = ring_slots_ * Hub::slot_size;
  std::uint8_t* ring_ = nullptr;
  std::size_t oldest_ = 0;
  std::size_t in_hand_ = 0;
  LoadGauge load_;
  sockaddr_ll address_{AF_PACKET, 0, 0, 0, 0, 0, {}};
  std::array<Bytes, burst_size> bytes_;
  std::array<Outgoing, burst_size> packets_{};
  std::array<iovec, 2 * burst_size> parts_{};
  std::array<mmsghdr, burst_size> messages_{};
};

}  // namespace

std::unique_ptr<Port> open_lab_port(Hub hub, const MbufPool& pool,
                                    std::optional<std::span<const std::uint32_t>> channels,
                                    unsigned ring_slots) {
  auto port = std::make_unique<LabPort>(std::move(hub), pool, ring_slots);
  if (channels) port->receive_only(*channels);
  return port;
}

}  // namespace linksmith
