// A probe: the payload of a UDP datagram, which says which stream it belongs to, its place in that stream,
// and when it was sent. Where the tester makes whole frames, they are in the benchmarking range
// 198.18.0.0/15.
#pragma once

#include <cstdint>
#include <optional>

#include "core/quantities.h"
#include "link/packet/headers.h"

namespace linksmith::inline probe {

// Lengths are those of Ethernet frames without the FCS.
inline constexpr std::uint32_t shortest_probe = 64;
inline constexpr std::uint32_t probe_headers_size = ethernet_header_size + ipv4_header_size + 8;
// The discard service.
inline constexpr std::uint16_t probe_port = 9;
// The start of the payload that has a meaning.
inline constexpr std::uint32_t probe_mark_size = 20;

// A node's interface, by its place in a network's list of them.
using EndId = std::uint32_t;
inline constexpr EndId every_end = ~EndId{0};

struct Probe {
  std::uint32_t stream;
  std::uint32_t sequence;  // from 0
  Time sent;

  bool operator==(const Probe&) const = default;
};

// Bytes past the mark are left as they are.
void write_probe_payload(MutableBytes payload, const Probe& probe) noexcept;
// Nothing if its mark is not an intact one.
std::optional<Probe> read_probe_payload(Bytes payload) noexcept;
// Whether all after the mark is 0.
bool has_blank_padding(Bytes payload) noexcept;

// Those of a frame of `length` bytes.
void write_probe_headers(MutableBytes frame, std::size_t length, EndId from, EndId to) noexcept;

// A whole frame, which is at least shortest_probe long. Each end has a hardware address.
void write_probe(MutableBytes frame, const Probe& probe, EndId from = 0, EndId to = 1) noexcept;
std::optional<Probe> read_probe(Bytes frame) noexcept;
// For a probe whose padding was blank.
bool is_undamaged_probe(Bytes frame, EndId from, EndId to) noexcept;

// An ARP frame from an end to itself, from which a switch learns where that is. It has shortest_probe bytes.
void write_announcement(MutableBytes frame, EndId end) noexcept;

}  // namespace linksmith::inline probe
