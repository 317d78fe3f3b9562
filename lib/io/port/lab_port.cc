#include "io/port/lab_port.h"

#include <linux/filter.h>
#include <linux/if_packet.h>
#include <netinet/in.h>

#include <algorithm>

#include "core/machine.h"
#include "io/port/mbuf_store.h"
#include "io/port/packet_port.h"
#include "io/port/packet_ring.h"
#include "link/frame_store.h"
#include "link/packet/coalescer.h"

namespace linksmith::inline port {
namespace {

// Decides when to coalesce TCP segments. Like a NIC, the port does so only under heavy load. Light traffic is
// always delivered frame by frame, because coalescing changes how many ACKs a host sends.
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

// Appends a BPF filter that does a binary search for the packet's ifindex among the channels.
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
        ring_(socket(), Hub::slot_size, ring_slots, Hub::first_interface) {
    // The qdisc of a new veth becomes active only some time after the carrier comes up.
    set(SOL_PACKET, PACKET_QDISC_BYPASS, 1);
  }

  void receive_only(std::span<const std::uint32_t> channels) {
    std::vector<sock_filter> code{
        {BPF_LD | BPF_W | BPF_ABS, 0, 0, static_cast<std::uint32_t>(SKF_AD_OFF + SKF_AD_IFINDEX)}};
    add_search(code, channels);
    const sock_fprog program{static_cast<std::uint16_t>(code.size()), code.data()};
    checked(setsockopt(socket(), SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof program),
            "give one of several workers so many of the lab's interfaces (use more workers, or only one)");
  }

  void start() override { attach(0); }

  bool is_backlogged() const noexcept override { return ring_.is_backlogged(); }

  // `frames` must be at most one burst, all on the same channel.
  std::size_t send(std::span<rte_mbuf*> frames) noexcept override {
    const MbufMeta meta = meta_of(frames.front());
    const std::size_t most_merged =
        load_.is_heavy(frames.size(), meta.arrival) ? most_merged_[meta.channel] : 1;
    address_.sll_ifindex = Hub::first_interface + static_cast<int>(meta.channel);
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
      if (result <= 0) frame += packets_[packet++].frames;  // skip a refused packet, and send the later ones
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

  // Builds one sendmmsg() message from the first frame and any following frames that coalesce with it.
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

  std::size_t fetch() noexcept override { return ring_.fetch(batch); }
  std::optional<KernelPacket> fetched(std::size_t index) noexcept override { return ring_.fetched(index); }

  std::vector<std::uint32_t> most_merged_;
  PacketRing ring_;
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

}  // namespace linksmith::inline port
