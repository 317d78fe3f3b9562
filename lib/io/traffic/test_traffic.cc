#include "io/traffic/test_traffic.h"

#include <fmt/format.h>
#include <netinet/in.h>

#include <algorithm>

#include "core/error.h"
#include "core/units.h"
#include "io/capture/capture_file.h"
#include "io/capture/wire_frames.h"
#include "io/traffic/load.h"
#include "io/traffic/trial_mark.h"
#include "link/packet/checksum.h"
#include "link/packet/datagram.h"

namespace linksmith::inline traffic {
namespace {

constexpr std::uint32_t longest_test_frame = 9014;

// Extends the payload over any Ethernet padding, and further if it still cannot hold a mark. Returns whether
// the frame became longer on the wire.
bool make_room_for_mark(std::vector<std::uint8_t>& frame) {
  const std::size_t on_wire = std::max<std::size_t>(frame.size(), shortest_load_frame);
  const std::optional<Datagram> datagram = dissect(frame, static_cast<std::uint32_t>(frame.size()));
  if (!datagram) {
    // The end of a non-IP packet is unknown, so the mark is appended. ARP has room in its padding. If
    // appending would exceed the MTU, the mark overwrites the last bytes.
    const bool is_full = on_wire + TrialMark::size > ethernet_mtu + skip_vlan_tags(frame).offset;
    frame.resize(is_full || find_network_layer(frame).type == ether_type::arp ? on_wire
                                                                              : on_wire + TrialMark::size);
    return frame.size() > on_wire;
  }
  const NetworkLayer network = find_network_layer(frame);
  const std::size_t payload =
      datagram->payload != 0 ? datagram->payload : find_transport_layer(frame, network)->offset;
  frame.resize(std::max(on_wire, payload + TrialMark::size));
  const MutableBytes ip = MutableBytes(frame).subspan(network.offset);
  if (network.type == ether_type::ipv4) {
    store16(ip, 2, ip.size());
    store16(ip, 10, 0);
    store16(ip, 10, 0xffffU - ones_complement_sum(ip.first(std::size_t{ip[0] & 0xfU} * 4)));
  } else {
    store16(ip, 4, ip.size() - ipv6_header_size);
  }
  if (find_encapsulation(frame).pppoe) store16(frame, network.offset - 4, ip.size() + 2);
  if (datagram->flow.protocol == IPPROTO_UDP && datagram->transport != 0 &&
      datagram->fragment == Fragment::none)
    store16(frame, datagram->transport + 4, frame.size() - datagram->transport);
  return frame.size() > on_wire;
}

}  // namespace

std::optional<double> ReplayedCapture::frames_a_second() const noexcept {
  if (times.back() == times.front()) return std::nullopt;
  return static_cast<double>(times.size() - 1) / to_seconds(times.back() - times.front());
}

ReplayedCapture read_replayed_capture(const std::filesystem::path& path) {
  constexpr std::uint64_t most_bytes = 512 * mebibyte;
  const Place place{path.string()};
  ReplayedCapture capture;
  std::uint64_t bytes = 0;
  CaptureReader reader(path);
  WireFrames wire(reader, std::nullopt);
  while (const std::optional<CapturedFrame> read = wire.next()) {
    // Bytes that the snapshot length cut off are sent as zeros.
    std::vector<std::uint8_t> frame(read->bytes.begin(), read->bytes.end());
    if (read->length <= longest_test_frame) {
      frame.resize(read->length);
      capture.grown += make_room_for_mark(frame) ? 1U : 0U;
    }
    if (const std::size_t length = std::max<std::size_t>(read->length, frame.size());
        length > longest_test_frame)
      throw InputError(place, fmt::format("frame {} has {} bytes, and at most {} can be sent; capture with "
                                          "the interface's segmentation offloads off",
                                          capture.frames.size() + 1, length, longest_test_frame));
    bytes += frame.size();
    if (bytes > most_bytes)
      throw InputError(place, fmt::format("its frames come to over {}; replay a part, as 'tcpdump -c' cuts",
                                          rounded_bytes(most_bytes)));
    capture.frames.push_back(std::move(frame));
    capture.times.push_back(capture.times.empty() ? read->time : std::max(read->time, capture.times.back()));
  }
  if (capture.frames.empty()) throw InputError(place, "it has no frame");
  capture.warnings = wire.warnings();
  return capture;
}

std::array<HostIdentity, 2> TestTraffic::default_sides(bool v6) noexcept {
  std::array<HostIdentity, 2> both;
  for (const std::uint8_t side : {std::uint8_t{0}, std::uint8_t{1}}) {
    const Uint128 subnet =
        v6 ? Uint128{0x2001'0002'0000'0000U + side} << 64U : Uint128{0xc612U + side} << 16U;
    both[side] = {{0x02, 0x4c, 0, 0, 1, side}, {v6, subnet + 2}};
  }
  return both;
}

std::uint32_t TestTraffic::shortest_length() const noexcept {
  const std::size_t before_mark = ethernet_header_size +
                                  (sides[0].vlan + sides[1].vlan == 0 ? 0 : vlan_tag_size) +
                                  (sides[0].address.v6 ? ipv6_header_size : ipv4_header_size) + 8;
  return std::max(shortest_load_frame, static_cast<std::uint32_t>(before_mark) + TrialMark::size);
}

double TestTraffic::mean_wire_bits() const noexcept { return linksmith::mean_wire_bits(lengths); }

}  // namespace linksmith::inline traffic
