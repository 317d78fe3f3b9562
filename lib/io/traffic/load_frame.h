// The frame format of `load`: a UDP datagram whose payload starts with a mark (stream ID, sequence number and
// send time). The mark fits a minimum-size Ethernet frame, and takes a few instructions to write or check.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>

#include "io/probe/probe_frame.h"

namespace linksmith::inline traffic {

// Without the FCS.
inline constexpr std::uint32_t shortest_load_frame = 60;

struct LoadMark {
  // The format's version, which is mixed into the checksum. Change it whenever the layout changes, so that a
  // receiver of another release counts the frames as foreign.
  static constexpr std::uint16_t format = 0x6c73;
  static constexpr unsigned sequence_bits = 40;
  static constexpr std::uint32_t most_streams = 1U << (64 - sequence_bits);

  // A load that is spread over queues has several flows, each with its own UDP port and its own sequence. The
  // flow's number is added to the stream's ID, which is a multiple of this.
  static constexpr std::uint32_t most_flows = 256;

  std::uint32_t stream;
  std::uint64_t sequence;  // from 0; a frame carries only the low `sequence_bits`
  Time sent;

  bool operator==(const LoadMark&) const = default;
};

// A checksum that detects any single-bit error, and rejects an all-zero mark.
constexpr std::uint16_t check_of_mark(std::uint64_t identity, std::uint64_t time) noexcept {
  std::uint64_t bits = identity ^ time;
  bits ^= bits >> 32U;
  return static_cast<std::uint16_t>(bits ^ bits >> 16U ^ LoadMark::format);
}

// Writes the mark after the headers, which write_probe_headers() writes.
inline void write_load_mark(std::uint8_t* frame, const LoadMark& mark) noexcept {
  const std::uint64_t identity = mark.sequence << (64 - LoadMark::sequence_bits) | mark.stream;
  const auto time = static_cast<std::uint64_t>(mark.sent.time_since_epoch().count());
  const std::uint16_t check = check_of_mark(identity, time);
  std::memcpy(frame + probe_headers_size, &identity, 8);
  std::memcpy(frame + probe_headers_size + 8, &time, 8);
  std::memcpy(frame + probe_headers_size + 16, &check, 2);
}

// Returns nullopt unless the frame has an intact mark.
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
