// The format of a probe: a UDP payload that holds a stream ID, a sequence number and the send time. Where the
// tester builds whole frames, it uses addresses in the benchmarking range 198.18.0.0/15.
#pragma once

#include <cstdint>
#include <optional>

#include "core/quantities.h"
#include "link/packet/headers.h"

namespace linksmith::inline probe {

// Lengths are those of Ethernet frames without the FCS.
inline constexpr std::uint32_t shortest_probe = 64;
inline constexpr std::uint32_t probe_headers_size = ethernet_header_size + ipv4_header_size + 8;
// The UDP port of the discard service.
inline constexpr std::uint16_t probe_port = 9;
// The size of the mark at the start of the payload: a Probe and its checksum. The remainder is padding.
inline constexpr std::uint32_t probe_mark_size = 20;

// Identifies a node's interface (an "end") by its index in ProbeNetwork::ends().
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
// Returns nullopt unless the payload starts with an intact mark.
std::optional<Probe> read_probe_payload(Bytes payload) noexcept;
// Whether every byte after the mark is 0.
bool has_blank_padding(Bytes payload) noexcept;

// Writes the Ethernet, IPv4 and UDP headers for a frame of `length` bytes.
void write_probe_headers(MutableBytes frame, std::size_t length, EndId from, EndId to) noexcept;

// Writes headers and mark into a frame of at least shortest_probe bytes. MAC addresses come from the EndIds.
void write_probe(MutableBytes frame, const Probe& probe, EndId from = 0, EndId to = 1) noexcept;
std::optional<Probe> read_probe(Bytes frame) noexcept;
// Checks the headers and the padding. The probe must have been sent with all-zero padding.
bool is_undamaged_probe(Bytes frame, EndId from, EndId to) noexcept;

// Writes an ARP frame of shortest_probe bytes from an end to itself, so that a switch learns its MAC address.
void write_announcement(MutableBytes frame, EndId end) noexcept;

}  // namespace linksmith::inline probe
