#include "io/capture/wire_frames.h"

#include <fmt/format.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>

namespace linksmith::inline capture {
namespace {

constexpr std::uint32_t usual_jumbo_mtu = 9216;  // the largest that common switches accept

// Linux's loopback has all-zero MAC addresses, and really does carry 64 KiB frames.
bool is_from_loopback(Bytes frame) {
  return std::ranges::count(frame.first(ether_type_offset), 0) == ether_type_offset;
}

// The size of the IP and TCP headers without options, which is the MTU minus the MSS.
std::uint32_t fixed_headers(const FlowKey& key) {
  return static_cast<std::uint32_t>((key.version == 4 ? ipv4_header_size : ipv6_header_size) +
                                    tcp_header_size);
}

}  // namespace

WireFrames::Way& WireFrames::way_of(const FlowKey& key) {
  constexpr std::size_t most_ways = 250'000;
  if (const auto known = newer_.find(key); known != newer_.end()) return known->second;
  const auto older = older_.find(key);
  const Way way = older == older_.end() ? Way{} : older->second;
  if (newer_.size() == most_ways) older_ = std::exchange(newer_, {});
  return newer_[key] = way;
}

void WireFrames::note_syn(Bytes frame, const Datagram& datagram) {
  const Bytes mss = tcp_option(frame, datagram, TCPOPT_MAXSEG);
  if (mss.size() != 2) return;
  least_mss_ = std::min<std::size_t>(least_mss_, load16(mss, 0));
  way_of(datagram.flow).senders_mss = load16(mss, 0);
  way_of(reversed(datagram.flow)).receivers_mss = load16(mss, 0);
}

std::size_t WireFrames::segment_size(Bytes frame, const Datagram& datagram) {
  const std::size_t payload = datagram.payload_size;
  const std::size_t ip_length = datagram.end - find_network_layer(frame).offset;
  if (ip_length <= ethernet_mtu && payload <= least_mss_) return 0;
  const std::uint32_t headers = fixed_headers(datagram.flow);
  const std::size_t options = ip_length - payload - std::min<std::size_t>(headers, ip_length - payload);
  const auto size_for = [&](std::uint32_t mss) { return mss > options ? mss - options : 0; };
  Way& way = way_of(datagram.flow);
  // A sender obeys both the receiver's MSS and its own MTU, which shows in the MSS that it advertises.
  if (ip_length <= ethernet_mtu && (way.receivers_mss == 0 || payload <= way.receivers_mss)) return 0;
  if (way.receivers_mss != 0 && way.senders_mss != 0)
    return size_for(std::min(way.receivers_mss, way.senders_mss));
  const std::uint32_t most = std::max(way.receivers_mss, way.senders_mss);
  if (is_from_loopback(frame)) return size_for(most);

  // The handshake is incomplete, so infer the MSS: a merged segment is usually a multiple of it.
  const auto divides = [&](std::uint32_t mss) { return size_for(mss) != 0 && payload % size_for(mss) == 0; };
  for (const std::uint32_t mtu : {most + headers, mtu_.value_or(0), ethernet_mtu, 9000U, 9001U, 1492U}) {
    const std::uint32_t mss = mtu - std::min(mtu, headers);
    if (!divides(way.inferred_mss) && divides(mss) && mss > way.inferred_mss && (most == 0 || mss <= most))
      way.inferred_mss = mss;
  }
  std::uint32_t mss = way.inferred_mss != 0 ? way.inferred_mss : most;
  if (mss == 0 && (mtu_ || ip_length > usual_jumbo_mtu))
    mss = std::max(mtu_.value_or(ethernet_mtu), 2 * headers) - headers;
  const std::size_t size = size_for(mss);
  if (size == 0) ++taken_for_jumbo_;
  if (size != 0 && payload > size) ++guessed_;
  return size;
}

bool WireFrames::start_cutting(const CapturedFrame& frame) {
  const std::optional<Datagram> datagram = dissect(frame.bytes, frame.length);
  if (!datagram) return false;
  if (datagram->flow.protocol != IPPROTO_TCP || datagram->transport == 0) {
    if (frame.length > longest_frame(std::max(usual_jumbo_mtu, mtu_.value_or(0))) &&
        !is_from_loopback(frame.bytes))
      ++uncut_;
    return false;
  }
  if ((frame.bytes[datagram->transport + 13] & tcp_flag::syn) != 0) note_syn(frame.bytes, *datagram);
  const std::size_t size = segment_size(frame.bytes, *datagram);
  if (size == 0 || datagram->payload_size <= size) return false;
  whole_.assign(frame.bytes.begin(), frame.bytes.end());
  whole_.resize(datagram->end);
  const std::optional<Segmenter> segmenter = Segmenter::open(whole_, {.segment_size = size});
  if (!segmenter) return false;
  segmenter_ = *segmenter;
  piece_.resize(datagram->payload + size);
  time_ = frame.time;
  header_size_ = std::min(datagram->payload, frame.bytes.size());
  captured_payload_ = frame.bytes.size() - header_size_;
  ++cut_;
  return true;
}

CapturedFrame WireFrames::next_piece() {
  const std::size_t length = segmenter_.next(piece_);
  const std::size_t captured = std::min(length - header_size_, captured_payload_);
  captured_payload_ -= captured;
  ++pieces_;
  return {time_, Bytes(piece_).first(header_size_ + captured), static_cast<std::uint32_t>(length)};
}

std::optional<CapturedFrame> WireFrames::next() {
  if (!segmenter_.done()) return next_piece();
  const std::optional<CapturedFrame> frame = capture_.next();
  return frame && start_cutting(*frame) ? next_piece() : frame;
}

std::vector<std::string> WireFrames::warnings() const {
  std::vector<std::string> all = capture_.warnings();
  if (cut_ != 0) {
    all.push_back(fmt::format(
        "{} TCP segments were captured before a NIC cut them up or after one merged them, and became {} "
        "frames{}",
        cut_, pieces_,
        guessed_ == 0
            ? ""
            : fmt::format("; for {} of them the capture lacks the handshake, so the MSS is inferred "
                          "from their sizes or the mtu",
                          guessed_)));
  }
  if (taken_for_jumbo_ != 0) {
    all.push_back(
        fmt::format("{} TCP frames are over 1500 bytes, and nothing in the capture shows their MSS; they "
                    "were taken for jumbo frames",
                    taken_for_jumbo_));
  }
  return all;
}

std::string WireFrames::fault() const {
  if (uncut_ == 0) return "";
  return fmt::format(
      "{} IP packets are longer than any wire carries, and only TCP's can be cut into frames; capture with "
      "offloads off ('ethtool -K eth0 gso off gro off tx-udp-segmentation off')",
      uncut_);
}

}  // namespace linksmith::inline capture
