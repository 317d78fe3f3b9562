#include "tools/shadow/packet.h"

#include <algorithm>
#include <boost/container_hash/hash.hpp>

#include "link/packet/checksum.h"

namespace linksmith::shadow {
namespace {

constexpr std::size_t short_header = 8;  // the header of UDP and of an ICMP echo

std::size_t address_size(const FlowKey& key) { return key.version == 4 ? 4 : 16; }
std::size_t addresses_offset(const FlowKey& key) { return key.version == 4 ? 12 : 8; }

IpAddress address_in(const std::array<std::uint8_t, 16>& bytes, const FlowKey& key) {
  IpAddress address{key.version == 6, 0};
  for (const std::uint8_t byte : std::span(bytes).first(address_size(key)))
    address.number = address.number << 8U | byte;
  return address;
}

std::uint8_t echo_type(const FlowKey& key, bool reply) {
  return key.version == 4 ? (reply ? 0 : 8) : (reply ? 129 : 128);
}

std::size_t ipv4_header_in(Bytes ip) { return 4 * std::size_t{ip[0] & 15U}; }

void put_addresses(MutableBytes ip, const FlowKey& key) {
  std::copy_n(key.source.begin(), address_size(key), &ip[addresses_offset(key)]);
  std::copy_n(key.destination.begin(), address_size(key), &ip[addresses_offset(key) + address_size(key)]);
  if (key.version != 4) return;
  store16(ip, 10, 0);
  store16(ip, 10, 0xffffU - ones_complement_sum(ip.first(ipv4_header_in(ip))));
}

void put_ports(MutableBytes transport, const FlowKey& key, bool is_echo) {
  if (is_echo) return store16(transport, 4, key.source_port);
  store16(transport, 0, key.source_port);
  store16(transport, 2, key.destination_port);
}

// The contribution of the key's addresses and ports to the transport checksum.
std::uint64_t sum_of(const FlowKey& key, bool is_echo) {
  const std::uint64_t port_sum = key.source_port + (is_echo ? 0U : key.destination_port);
  return key.protocol == IPPROTO_ICMP
             ? port_sum
             : ones_complement_sum(key.source, ones_complement_sum(key.destination, port_sum));
}

void put_checksum(MutableBytes frame, std::size_t at, std::uint16_t sum, const FlowKey& key) {
  store16(frame, at, sum == 0xffff && key.protocol == IPPROTO_UDP ? 0xffffU : 0xffffU - sum);
}

}  // namespace

bool Packet::seems_an_answer() const noexcept {
  if (has(tcp_flag::syn)) return accepts();
  if (is_tcp()) return key.source_port < key.destination_port;
  return is_echo_reply || (key.source_port < 1024 && key.destination_port >= 1024);
}

// A data segment is identified by its payload, since some firewalls shift sequence numbers.
std::uint64_t Packet::fingerprint() const noexcept {
  std::size_t hash = std::hash<std::string_view>{}(payload.substr(0, 48));
  boost::hash_combine(hash, payload_size << 8U | key.protocol);
  if (!is_tcp()) boost::hash_combine(hash, identification << 1U | (is_echo_reply ? 1 : 0));
  if (is_tcp() && payload_size == 0) boost::hash_combine(hash, std::uint64_t{sequence} << 8U | flags);
  return hash;
}

std::optional<Packet> read_packet(Bytes frame, std::uint32_t length) {
  const std::optional<Datagram> datagram = dissect(frame, length);
  if (!datagram || (frame[0] & 1U) != 0) return std::nullopt;
  Packet packet;
  packet.frame = frame;
  packet.length = length;
  packet.key = datagram->flow;
  packet.key.vlan = 0;
  const NetworkLayer network = find_network_layer(frame);
  if (packet.key.version == 4) packet.identification = load16(frame, network.offset + 4);
  const std::size_t start = datagram->transport;
  if (start == 0) {
    if (packet.is_tcp() || packet.is_icmp() || packet.key.protocol == IPPROTO_UDP) return std::nullopt;
    return packet;
  }
  if (packet.is_icmp()) {
    packet.is_echo_reply = frame[start] == echo_type(packet.key, true);
    if (!packet.is_echo_reply && frame[start] != echo_type(packet.key, false)) return std::nullopt;
    packet.sequence = load16(frame, start + 6);
  }
  if (packet.is_tcp())
    static_cast<TcpFields&>(packet) = {frame[start + 13], load32(frame, start + 4), load32(frame, start + 8),
                                       load16(frame, start + 14)};
  const Bytes rest = frame.subspan(std::min(datagram->payload, frame.size()));
  packet.payload_size = datagram->payload_size;
  packet.payload = {reinterpret_cast<const char*>(rest.data()), std::min(rest.size(), packet.payload_size)};
  return packet;
}

IpAddress source_of(const FlowKey& key) noexcept { return address_in(key.source, key); }
IpAddress destination_of(const FlowKey& key) noexcept { return address_in(key.destination, key); }

FlowKey key_between(IpAddress source, IpAddress destination, std::uint8_t protocol) noexcept {
  if (protocol == IPPROTO_ICMP && source.v6) protocol = IPPROTO_ICMPV6;
  return {
      source.bytes(), destination.bytes(), 0, 0, 0, protocol, static_cast<std::uint8_t>(source.v6 ? 6 : 4)};
}

L2Header L2Header::of(Bytes frame) noexcept {
  L2Header l2_header;
  if (frame.size() < ethernet_header_size) return l2_header;
  std::copy_n(frame.begin(), l2_header.to.size(), l2_header.to.begin());
  std::copy_n(&frame[l2_header.to.size()], l2_header.from.size(), l2_header.from.begin());
  if (skip_vlan_tags(frame).offset > ethernet_header_size && frame.size() > ethernet_header_size + 1)
    l2_header.vlan = load16(frame, ethernet_header_size) & 0xfffU;
  return l2_header;
}

Frame make_frame(const PacketSpec& spec) {
  const FlowKey& key = spec.key;
  const bool is_tcp = key.protocol == IPPROTO_TCP;
  const bool is_echo = !is_tcp && key.protocol != IPPROTO_UDP;
  const std::size_t header = is_tcp ? tcp_header_size + (spec.mss != 0 ? 4 : 0) : short_header;
  const std::size_t size = header + spec.payload.size();
  const std::size_t ip_header = key.version == 4 ? ipv4_header_size : ipv6_header_size;
  Frame frame(ethernet_header_size + (spec.l2_header.vlan != 0 ? vlan_tag_size : 0) + ip_header + size);
  const MutableBytes ip = MutableBytes(frame).subspan(
      write_ethernet_header(frame, {spec.l2_header.from, {}, spec.l2_header.vlan}, spec.l2_header.to,
                            key.version == 4 ? ether_type::ipv4 : ether_type::ipv6));
  constexpr std::size_t hops = 64;
  if (key.version == 4) {
    store32(ip, 0, 0x4500'0000U | (ip_header + size));
    store32(ip, 4, std::size_t{spec.identification} << 16U | 0x4000U);
    store16(ip, 8, hops << 8U | key.protocol);
  } else {
    ip[0] = 0x60;
    store32(ip, 4, size << 16U | std::size_t{key.protocol} << 8U | hops);
  }
  put_addresses(ip, key);
  const MutableBytes transport = ip.subspan(ip_header);
  if (is_tcp) {
    store32(transport, 4, spec.tcp.sequence);
    store32(transport, 8, spec.tcp.acknowledged);
    store16(transport, 12, header << 10U | spec.tcp.flags);
    store16(transport, 14, spec.tcp.window);
    if (spec.mss != 0) store32(transport, tcp_header_size, 0x0204'0000U | spec.mss);
  } else if (is_echo) {
    transport[0] = echo_type(key, spec.tcp.flags == tcp_flag::ack);
    store16(transport, 6, spec.tcp.sequence);
  } else {
    store16(transport, 4, size);
  }
  std::ranges::copy(spec.payload, transport.subspan(header).begin());
  const std::uint16_t sum = ones_complement_sum(
      transport, sum_of(key, is_echo) + (key.protocol == IPPROTO_ICMP ? 0 : size + key.protocol));
  put_ports(transport, key, is_echo);
  put_checksum(transport, is_tcp ? 16 : is_echo ? 2 : 6, sum, key);
  return frame;
}

void readdress(MutableBytes frame, const L2Header& l2_header) noexcept {
  std::ranges::copy(l2_header.from, std::ranges::copy(l2_header.to, frame.begin()).out);
}

// Updates the transport checksum incrementally, as in RFC 1624.
void translate(MutableBytes frame, const FlowKey& key) noexcept {
  const std::optional<Datagram> datagram = dissect(frame, static_cast<std::uint32_t>(frame.size()));
  if (!datagram || datagram->flow.version != key.version) return;
  const MutableBytes ip = frame.subspan(find_network_layer(frame).offset);
  if (key.version == 4 && ipv4_header_in(ip) > ip.size()) return;
  put_addresses(ip, key);
  if (datagram->transport == 0) return;
  const bool is_echo = key.protocol != IPPROTO_TCP && key.protocol != IPPROTO_UDP;
  put_ports(frame.subspan(datagram->transport), key, is_echo);
  const std::uint16_t before = load16(frame, datagram->checksum);
  if (before == 0 && key.protocol == IPPROTO_UDP) return;
  const std::uint16_t taken_out = ones_complement_sum({}, sum_of(datagram->flow, is_echo));
  put_checksum(frame, datagram->checksum,
               ones_complement_sum({}, (0xffffU - before) + (0xffffU - taken_out) + sum_of(key, is_echo)),
               key);
}

}  // namespace linksmith::shadow
