// A frame of a load: a UDP datagram whose payload starts with its stream, its sequence number and when it was
// sent. That fits the shortest Ethernet frame, and takes a few instructions to write or to check.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>

#include "io/probe/probe_frame.h"

namespace linksmith::inline traffic {

// Without the FCS.
inline constexpr std::uint32_t shortest_load_frame = 60;

struct LoadMark {
  // The two ends may be of different releases. This goes into the check, so another layout needs another
  // value, and its frames then count as foreign.
  static constexpr std::uint16_t format = 0x6c73;
  static constexpr unsigned sequence_bits = 40;
  static constexpr std::uint32_t most_streams = 1U << (64 - sequence_bits);

  std::uint32_t stream;
  std::uint64_t sequence;  // from 0; a frame carries only the lower bits
  Time sent;

  bool operator==(const LoadMark&) const = default;
};

// Shows any one flipped bit, and tells a mark from zeros.
constexpr std::uint16_t check_of_mark(std::uint64_t identity, std::uint64_t time) noexcept {
  std::uint64_t bits = identity ^ time;
  bits ^= bits >> 32U;
  return static_cast<std::uint16_t>(bits ^ bits >> 16U ^ LoadMark::format);
}

// After the headers, which write_probe_headers() makes.
inline void write_load_mark(std::uint8_t* frame, const LoadMark& mark) noexcept {
  const std::uint64_t identity = mark.sequence << (64 - LoadMark::sequence_bits) | mark.stream;
  const auto time = static_cast<std::uint64_t>(mark.sent.time_since_epoch().count());
  const std::uint16_t check = check_of_mark(identity, time);
  std::memcpy(frame + probe_headers_size, &identity, 8);
  std::memcpy(frame + probe_headers_size + 8, &time, 8);
  std::memcpy(frame + probe_headers_size + 16, &check, 2);
}

// Nothing if it has no intact one.
inline std::optional<LoadMark> read_load_mark(Bytes frame) noexcept {
  if (frame.size() < shortest_load_frame || load16(frame, probe_headers_size - 6) != probe_port)
    return std::nullopt;
  std::uint64_t identity = 0;
  std::uint64_t time = 0;
  std::uint16_t check = 0;
  std::memcpy(&identity, &frame[probe_headers_size], 8);
  std::memcpy(&time, &frame[probe_headers_size + 8], 8);
  std::memcpy(&check, &frame[probe_headers_size + 16], 2);
  if (check != check_of_mark(identity, time) || time >> 63U != 0) return std::nullopt;
  return LoadMark{static_cast<std::uint32_t>(identity % LoadMark::most_streams),
                  identity >> (64 - LoadMark::sequence_bits), Time(Duration(time))};
}

}  // namespace linksmith::inline traffic
