#include "probe/probe_frame.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/draw.h"
#include "packet/checksum.h"

namespace linksmith {
namespace {

// clang-format off
constexpr auto headers = std::to_array<std::uint8_t>({
    0x02, 0, 0, 0, 0, 2,  0x02, 0, 0, 0, 0, 1,  0x08, 0x00,                    // Ethernet
    0x45, 0, 0, 0,  0, 0, 0x40, 0,  64, 17, 0, 0,  198, 18, 0, 1,  198, 19, 0, 1,  // IPv4
    0xc0, 0x20,  0, 9,  0, 0,  0, 0});                                         // UDP to the discard port
// clang-format on
constexpr std::size_t udp_start = ethernet_header_size + ipv4_header_size;
constexpr std::size_t seal_start = headers.size() + sizeof(Probe);
static_assert(seal_start + sizeof(std::uint32_t) <= shortest_probe);

// Tells a probe from other traffic, and from a probe that was damaged or cut.
std::uint32_t seal_of(const Probe& probe, std::size_t length) noexcept {
  constexpr DrawStream hash(0, {"probe"});
  const std::uint64_t identity = std::uint64_t{probe.stream} << 32U | probe.sequence;
  const auto sent = static_cast<std::uint64_t>(probe.sent.time_since_epoch().count());
  return static_cast<std::uint32_t>(hash.at((hash.at(identity) + length) ^ sent));
}

}  // namespace

void write_probe(MutableBytes frame, const Probe& probe) noexcept {
  std::ranges::copy(headers, frame.begin());
  const MutableBytes ip = frame.subspan(ethernet_header_size, ipv4_header_size);
  store16(ip, 2, frame.size() - ethernet_header_size);
  store16(ip, 10, 0xffffU - ones_complement_sum(ip));
  store16(frame, udp_start + 4, frame.size() - udp_start);
  std::memcpy(&frame[headers.size()], &probe, sizeof probe);
  store32(frame, seal_start, seal_of(probe, frame.size()));
}

std::optional<Probe> read_probe(Bytes frame) noexcept {
  if (frame.size() < shortest_probe) return std::nullopt;
  Probe probe{};
  std::memcpy(&probe, &frame[headers.size()], sizeof probe);
  if (load32(frame, seal_start) != seal_of(probe, frame.size())) return std::nullopt;
  return probe;
}

}  // namespace linksmith
