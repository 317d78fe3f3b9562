#include "io/probe/probe_frame.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/draw.h"
#include "link/packet/checksum.h"

namespace linksmith::inline probe {
namespace {

// clang-format off
constexpr auto headers = std::to_array<std::uint8_t>({
    0x02, 0x4c, 0, 0, 0, 0,  0x02, 0x4c, 0, 0, 0, 0,  0x08, 0x00,                  // Ethernet
    0x45, 0, 0, 0,  0, 0, 0x40, 0,  64, 17, 0, 0,  198, 18, 0, 1,  198, 19, 0, 1,  // IPv4
    0xc0, 0x20,  0, probe_port,  0, 0,  0, 0});                                    // UDP
// clang-format on
constexpr std::size_t udp_start = ethernet_header_size + ipv4_header_size;
constexpr std::size_t hardware_address_size = 6;
static_assert(headers.size() == probe_headers_size &&
              sizeof(Probe) + sizeof(std::uint32_t) == probe_mark_size);
static_assert(probe_headers_size + probe_mark_size <= shortest_probe);

// The checksum that tells a probe from other traffic, and from a corrupted or truncated probe. Agents of
// different releases may probe each other, so change the seed whenever the layout changes.
std::uint32_t checksum_of(const Probe& probe, std::size_t length) noexcept {
  constexpr DrawStream hash(0, {"probe"});
  const std::uint64_t identity = std::uint64_t{probe.stream} << 32U | probe.sequence;
  const auto sent = static_cast<std::uint64_t>(probe.sent.time_since_epoch().count());
  return static_cast<std::uint32_t>(hash.at((hash.at(identity) + length) ^ sent));
}

}  // namespace

void write_probe_headers(MutableBytes frame, std::size_t length, EndId from, EndId to) noexcept {
  std::ranges::copy(headers, frame.begin());
  if (to == every_end) store16(frame, 0, 0xffff);
  store32(frame, 2, to);
  store32(frame, hardware_address_size + 2, from);
  const MutableBytes ip = frame.subspan(ethernet_header_size, ipv4_header_size);
  store16(ip, 2, length - ethernet_header_size);
  store16(ip, 10, 0xffffU - ones_complement_sum(ip));
  store16(frame, udp_start + 4, length - udp_start);
}

void write_probe_payload(MutableBytes payload, const Probe& probe) noexcept {
  std::memcpy(payload.data(), &probe, sizeof probe);
  store32(payload, sizeof probe, checksum_of(probe, payload.size()));
}

std::optional<Probe> read_probe_payload(Bytes payload) noexcept {
  if (payload.size() < probe_mark_size) return std::nullopt;
  Probe probe{};
  std::memcpy(&probe, payload.data(), sizeof probe);
  if (load32(payload, sizeof probe) != checksum_of(probe, payload.size())) return std::nullopt;
  return probe;
}

bool has_blank_padding(Bytes payload) noexcept {
  return std::ranges::all_of(payload.subspan(probe_mark_size), [](std::uint8_t byte) { return byte == 0; });
}

void write_probe(MutableBytes frame, const Probe& probe, EndId from, EndId to) noexcept {
  write_probe_headers(frame, frame.size(), from, to);
  write_probe_payload(frame.subspan(probe_headers_size), probe);
}

std::optional<Probe> read_probe(Bytes frame) noexcept {
  if (frame.size() < shortest_probe) return std::nullopt;
  return read_probe_payload(frame.subspan(probe_headers_size));
}

bool is_undamaged_probe(Bytes frame, EndId from, EndId to) noexcept {
  std::array<std::uint8_t, probe_headers_size> sent{};
  write_probe_headers(sent, frame.size(), from, to);
  return std::ranges::equal(frame.first(sent.size()), sent) && has_blank_padding(frame.subspan(sent.size()));
}

void write_announcement(MutableBytes frame, EndId end) noexcept {
  write_probe_headers(frame, shortest_probe, end, end);
  std::ranges::fill(frame.subspan(ethernet_header_size), 0);
  store16(frame, ether_type_offset, ether_type::arp);
  // The header of an ARP request for IPv4 over Ethernet. The IP addresses stay 0.
  constexpr auto request = std::to_array<std::uint8_t>({0, 1, 0x08, 0x00, 6, 4, 0, 1});
  std::copy_n(frame.begin(), hardware_address_size,
              std::ranges::copy(request, &frame[ethernet_header_size]).out);
}

}  // namespace linksmith::inline probe
