#include "io/traffic/frame_maker.h"

#include <netinet/in.h>

#include <algorithm>

#include "link/packet/checksum.h"
#include "link/packet/datagram.h"

namespace linksmith::inline traffic {
namespace {

// Leaves the UDP ports at 0, and returns their offset.
std::size_t write_udp_headers(MutableBytes frame, const HostIdentity& from, IpAddress to,
                              const MacAddress& next_hop) {
  constexpr std::uint8_t hops = 64;
  const MutableBytes ip = frame.subspan(
      write_ethernet_header(frame, from, next_hop, to.v6 ? ether_type::ipv6 : ether_type::ipv4));
  const std::size_t size = to.v6 ? ipv6_header_size : ipv4_header_size;
  const std::size_t address_size = to.bits() / 8;
  std::copy_n(from.address.bytes().begin(), address_size, &ip[size - 2 * address_size]);
  std::copy_n(to.bytes().begin(), address_size, &ip[size - address_size]);
  if (to.v6) {
    ip[0] = 0x60;
    store32(ip, 4, (ip.size() - size) << 16U | IPPROTO_UDP << 8U | hops);
  } else {
    store32(ip, 0, 0x4500'0000U | ip.size());
    store32(ip, 6, 0x4000'0000U | hops << 8U | IPPROTO_UDP);
    store16(ip, 10, 0xffffU - ones_complement_sum(ip.first(size)));
  }
  store16(ip, size + 4, ip.size() - size);
  return frame.size() - ip.size() + size;
}

}  // namespace

FrameMaker::FrameMaker(const TestTraffic& traffic, std::size_t side, const MacAddress& next_hop)
    : flows_(traffic.flows), whole_(traffic.capture != nullptr) {
  const HostIdentity& from = traffic.sides[side];
  for (std::size_t i = 0; i < traffic.lengths.size(); ++i) {
    std::vector<std::uint8_t> frame = whole_ ? traffic.capture->frames[i] : std::vector<std::uint8_t>();
    frame.resize(traffic.lengths[i]);
    if (whole_) {
      // Rewrite the MAC addresses: a switch that saw both hosts behind one port would forward nothing.
      std::ranges::copy(from.mac, std::ranges::copy(next_hop, frame.begin()).out);
    } else {
      ports_at_ = write_udp_headers(frame, from, traffic.sides[side ^ 1U].address, next_hop);
    }
    add_template(std::move(frame));
  }
}

void FrameMaker::add_template(std::vector<std::uint8_t> frame) {
  FrameTemplate& form =
      templates_.emplace_back(FrameTemplate{bytes_.size(), static_cast<std::uint32_t>(frame.size())});
  std::fill(frame.end() - TrialMark::size, frame.end(), 0);
  const std::optional<Datagram> datagram = dissect(frame, form.length);
  if (datagram && datagram->checksum != 0 && datagram->fragment == Fragment::none) {
    const FlowKey& flow = datagram->flow;
    store16(frame, datagram->checksum, 0);
    const Bytes covered = Bytes(frame).subspan(datagram->transport);
    const std::uint64_t pseudo_header =
        flow.protocol == IPPROTO_ICMP ? 0
                                      : covered.size() + flow.protocol + ones_complement_sum(flow.source) +
                                            ones_complement_sum(flow.destination);
    form.sum = htons(ones_complement_sum(covered, pseudo_header));
    form.odd = covered.size() % 2 == 1;
    if (flow.version == 6 || flow.protocol != IPPROTO_UDP)
      form.checksum = static_cast<std::uint16_t>(datagram->checksum);
  }
  bytes_.insert(bytes_.end(), frame.begin(), frame.end());
}

}  // namespace linksmith::inline traffic
