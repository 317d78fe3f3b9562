// Frames and capture files, built and read byte by byte without the code under test.
#pragma once

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

namespace linksmith {

using FrameBytes = std::vector<std::uint8_t>;

inline FrameBytes operator+(FrameBytes a, const FrameBytes& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

inline FrameBytes big_endian(std::uint64_t value, int size) {
  FrameBytes bytes;
  for (int i = size - 1; i >= 0; --i) bytes.push_back(static_cast<std::uint8_t>(value >> (8 * i)));
  return bytes;
}

// `types` is the EtherType, after any tags.
inline FrameBytes ethernet(const FrameBytes& types) {
  return FrameBytes{2, 0, 0, 0, 0, 2, 2, 0, 0, 0, 0, 1} + types;
}

// At least 26 bytes. Every byte of the payload depends on the number.
inline FrameBytes numbered_frame(std::uint32_t number, std::size_t length,
                                 const FrameBytes& types = {0x88, 0xb5}) {
  FrameBytes frame = ethernet(types);
  while (frame.size() < length - 4) frame.push_back(static_cast<std::uint8_t>(number + frame.size() * 7));
  return frame + big_endian(number, 4);
}

inline std::uint32_t number_of(const FrameBytes& frame) {
  std::uint32_t number = 0;
  for (std::size_t i = frame.size() - 4; i < frame.size(); ++i) number = number << 8U | frame[i];
  return number;
}

inline FrameBytes arp_frame() { return ethernet({0x08, 0x06}) + FrameBytes(28); }

struct Stamped {
  std::int64_t nanoseconds;
  FrameBytes bytes;
  std::uint32_t length = static_cast<std::uint32_t>(bytes.size());

  bool operator==(const Stamped&) const = default;
};

// A big-endian nanosecond pcap file.
inline std::string capture_of(const std::vector<Stamped>& frames, std::uint32_t link_type = 1) {
  std::string file;
  const auto put = [&](const FrameBytes& bytes) { file.append(bytes.begin(), bytes.end()); };
  put(big_endian(0xa1b23c4d00020004, 8) + FrameBytes(8) + big_endian(262144, 4) + big_endian(link_type, 4));
  for (const Stamped& frame : frames) {
    const auto time = static_cast<std::uint64_t>(frame.nanoseconds);
    put(big_endian(time / 1'000'000'000, 4) + big_endian(time % 1'000'000'000, 4) +
        big_endian(frame.bytes.size(), 4) + big_endian(frame.length, 4) + frame.bytes);
  }
  return file;
}

// Reads a little-endian nanosecond pcap file, and nothing else.
inline std::vector<Stamped> frames_in(const std::string& file) {
  const auto word = [&](std::size_t at) {
    std::uint32_t value = 0;
    std::memcpy(&value, &file.at(at + 3) - 3, 4);
    return value;
  };
  if (word(0) != 0xa1b23c4d) throw std::runtime_error("not a nanosecond pcap file");
  std::vector<Stamped> frames;
  for (std::size_t at = 24; at < file.size(); at += 16 + word(at + 8)) {
    const std::string bytes = file.substr(at + 16, word(at + 8));
    frames.push_back({word(at) * 1'000'000'000L + word(at + 4), {bytes.begin(), bytes.end()}, word(at + 12)});
  }
  return frames;
}

}  // namespace linksmith
