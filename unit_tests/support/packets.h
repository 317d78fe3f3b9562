// Whole and correct IP packets, built without the code under test.
#pragma once

#include "support/frames.h"

namespace linksmith {

inline constexpr std::uint8_t tcp = 6;
inline constexpr std::uint8_t udp = 17;

// RFC 1071, word by word.
inline std::uint16_t plain_sum(const FrameBytes& bytes) {
  std::uint32_t sum = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) sum += i % 2 == 0 ? bytes[i] * 256U : bytes[i];
  while (sum > 0xffff) sum = sum % 0x10000 + sum / 0x10000;
  return static_cast<std::uint16_t>(sum);
}

inline FrameBytes with_field(FrameBytes bytes, std::size_t at, std::uint32_t value) {
  bytes[at] = static_cast<std::uint8_t>(value / 256);
  bytes[at + 1] = static_cast<std::uint8_t>(value);
  return bytes;
}

inline FrameBytes addresses(bool v6) { return FrameBytes(v6 ? 16 : 4, 10) + FrameBytes(v6 ? 16 : 4, 20); }

inline std::uint16_t pseudo_sum(bool v6, std::uint8_t protocol, std::size_t length) {
  return plain_sum(addresses(v6) + FrameBytes{0, protocol} + big_endian(length, 2));
}

// A whole and correct IP packet around a TCP or UDP segment.
inline FrameBytes ip_packet(bool v6, std::uint32_t id, std::uint8_t protocol, FrameBytes segment) {
  const std::uint16_t sum = plain_sum(big_endian(pseudo_sum(v6, protocol, segment.size()), 2) + segment);
  segment = with_field(segment, protocol == tcp ? 16 : 6, 0xffffU - sum);
  if (v6)
    return FrameBytes{0x60, 0, 0, 0} + big_endian(segment.size(), 2) + FrameBytes{protocol, 64} +
           addresses(v6) + segment;
  const FrameBytes header = FrameBytes{0x45, 0} + big_endian(20 + segment.size(), 2) + big_endian(id, 2) +
                            FrameBytes{0x40, 0, 64, protocol, 0, 0} + addresses(v6);
  return with_field(header, 10, 0xffffU - plain_sum(header)) + segment;
}

struct Sketch {
  std::uint8_t protocol = udp;
  std::uint16_t port = 1000;  // the source's; the destination's is 80
  std::size_t size = 100;     // of the payload, which ends in the number if it has room
  std::uint32_t number = 0;
  std::uint32_t sequence = 0;
  std::uint8_t flags = 0x10;
  bool v6 = false;
  std::uint8_t ecn = 0;
};

inline FrameBytes ip_frame(const Sketch& sketch) {
  const FrameBytes data = sketch.size < 4 ? FrameBytes(sketch.size)
                                          : FrameBytes(sketch.size - 4, 0x5a) + big_endian(sketch.number, 4);
  const FrameBytes rest =
      sketch.protocol == tcp
          ? big_endian(sketch.sequence, 4) + FrameBytes{0, 0, 0, 9, 0x50, sketch.flags, 1, 0, 0, 0, 0, 0}
          : big_endian(8 + data.size(), 2) + FrameBytes(2);
  FrameBytes packet =
      ip_packet(sketch.v6, 1, sketch.protocol, big_endian(sketch.port, 2) + big_endian(80, 2) + rest + data);
  packet[1] = static_cast<std::uint8_t>(sketch.v6 ? sketch.ecn * 16 : sketch.ecn);
  if (sketch.v6) return ethernet({0x86, 0xdd}) + packet;
  packet = with_field(packet, 10, 0);
  return ethernet({8, 0}) +
         with_field(packet, 10, 0xffffU - plain_sum({packet.begin(), packet.begin() + 20}));
}

// For a frame from ip_frame().
inline bool checksums_hold(const FrameBytes& frame) {
  const bool v6 = frame[12] == 0x86;
  const FrameBytes segment(frame.begin() + (v6 ? 54 : 34), frame.end());
  return (v6 || plain_sum({frame.begin() + 14, frame.begin() + 34}) == 0xffff) &&
         plain_sum(big_endian(pseudo_sum(v6, frame[v6 ? 20 : 23], segment.size()), 2) + segment) == 0xffff;
}

}  // namespace linksmith
