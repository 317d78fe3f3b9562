#include "link/packet/datagram.h"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <string_view>

namespace linksmith::inline packet {
namespace {

constexpr std::size_t short_header_size = 8;  // of UDP and ICMP

bool is_echo(std::uint8_t protocol, std::uint8_t type) {
  return protocol == IPPROTO_ICMP ? type == 0 || type == 8 : type == 128 || type == 129;
}

void dissect_transport(Bytes frame, std::size_t start, std::size_t end, Datagram& datagram) {
  FlowKey& flow = datagram.flow;
  const bool tcp = flow.protocol == IPPROTO_TCP;
  const bool icmp = flow.protocol == IPPROTO_ICMP || flow.protocol == IPPROTO_ICMPV6;
  if (!tcp && !icmp && flow.protocol != IPPROTO_UDP) return;
  const std::size_t fixed = tcp ? tcp_header_size : short_header_size;
  if (start + fixed > std::min(frame.size(), end)) return;
  if (!icmp) {
    flow.source_port = load16(frame, start);
    flow.destination_port = load16(frame, start + 2);
  } else if (is_echo(flow.protocol, frame[start])) {
    flow.source_port = flow.destination_port = load16(frame, start + 4);
  }
  datagram.transport = start;
  datagram.checksum = start + (tcp ? 16 : icmp ? 2 : 6);
  datagram.payload =
      std::min(end, start + (tcp ? std::max(fixed, std::size_t{frame[start + 12]} / 16 * 4) : fixed));
  datagram.payload_size = end - datagram.payload;
}

std::string endpoint_text(const FlowKey& key, const std::uint8_t* address, std::uint16_t port) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(key.version == 4 ? AF_INET : AF_INET6, address, text.data(), text.size());
  if (key.protocol != IPPROTO_TCP && key.protocol != IPPROTO_UDP) return text.data();
  return key.version == 4 ? fmt::format("{}:{}", text.data(), port)
                          : fmt::format("[{}]:{}", text.data(), port);
}

std::string protocol_text(std::uint8_t protocol) {
  if (protocol == IPPROTO_TCP || protocol == IPPROTO_UDP) return protocol == IPPROTO_TCP ? "tcp" : "udp";
  if (protocol == IPPROTO_ICMP || protocol == IPPROTO_ICMPV6)
    return protocol == IPPROTO_ICMP ? "icmp" : "icmp6";
  return fmt::format("proto-{}", protocol);
}

}  // namespace

FlowKey reversed(FlowKey key) noexcept {
  std::swap(key.source, key.destination);
  std::swap(key.source_port, key.destination_port);
  return key;
}

std::string to_text(const FlowKey& key) {
  return fmt::format("{} {} > {}", protocol_text(key.protocol),
                     endpoint_text(key, key.source.data(), key.source_port),
                     endpoint_text(key, key.destination.data(), key.destination_port));
}

[[gnu::flatten]] std::optional<Datagram> dissect(Bytes frame, std::uint32_t length) noexcept {
  const Encapsulation around = find_encapsulation(frame);
  const std::optional<TransportLayer> transport = find_transport_layer(frame, around.network);
  std::optional<Datagram> found;  // built in place, since a copy would stall store forwarding
  if (!transport) return found;
  const std::size_t start = around.network.offset;
  Datagram& datagram = found.emplace();
  datagram.fragment = transport->fragment;
  FlowKey& flow = datagram.flow;
  if (around.tags != 0) flow.vlan = load16(frame, ethernet_header_size) & 0x0fffU;
  std::size_t stated = 0;
  if (around.network.type == ether_type::ipv4) {
    flow.version = 4;
    std::copy_n(&frame[start + 12], 4, flow.source.begin());
    std::copy_n(&frame[start + 16], 4, flow.destination.begin());
    stated = load16(frame, start + 2);
  } else {
    flow.version = 6;
    std::copy_n(&frame[start + 8], 16, flow.source.begin());
    std::copy_n(&frame[start + 24], 16, flow.destination.begin());
    if (const std::size_t size = load16(frame, start + 4); size != 0) stated = ipv6_header_size + size;
  }
  flow.protocol = transport->protocol;
  // A TSO packet that was captured before segmentation may state a length of 0.
  datagram.end = stated == 0 ? length : std::min<std::size_t>(start + stated, length);
  if (datagram.fragment != Fragment::later)
    dissect_transport(frame, transport->offset, datagram.end, datagram);
  return found;
}

void continue_datagram(Datagram& later, Bytes frame, Bytes first, std::uint32_t first_length) noexcept {
  const std::optional<Datagram> start = dissect(first, first_length);
  if (!start || start->transport == 0) return;
  later.flow = start->flow;
  later.payload = std::min(find_transport_layer(frame, find_network_layer(frame))->offset, later.end);
  later.payload_size = later.end - later.payload;
  if (later.flow.protocol != IPPROTO_UDP || load16(first, start->checksum) != 0)
    later.checksum = start->checksum;
}

Bytes tcp_option(Bytes frame, const Datagram& datagram, std::uint8_t kind) noexcept {
  Bytes options =
      frame.first(std::min(datagram.payload, frame.size())).subspan(datagram.transport + tcp_header_size);
  while (options.size() >= 2 && options[0] != TCPOPT_EOL) {
    const std::size_t size = options[0] == TCPOPT_NOP ? 1 : std::max<std::size_t>(options[1], 2);
    if (size > options.size()) break;
    if (options[0] == kind) return options.subspan(2, size - 2);
    options = options.subspan(size);
  }
  return {};
}

}  // namespace linksmith::inline packet
