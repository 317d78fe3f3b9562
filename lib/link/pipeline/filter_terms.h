// Converts a filter's BPF program, or its map, to a list of terms, each a mask and value over some bytes of a
// frame. Filters can then be put in hash tables, and still mean exactly what libpcap compiled.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "link/packet/filter.h"

namespace linksmith::pipeline {

struct ByteAddress {
  bool after_ip_header;  // the length of the IPv4 header is added to the offset
  std::uint32_t offset;

  auto operator<=>(const ByteAddress& other) const noexcept {
    return std::pair(after_ip_header, offset) <=> std::pair(other.after_ip_header, other.offset);
  }
  bool operator==(const ByteAddress&) const = default;
};

struct KnownBits {
  std::uint8_t mask = 0;
  std::uint8_t value = 0;

  auto operator<=>(const KnownBits&) const = default;
};

struct FilterTerm {
  std::map<ByteAddress, KnownBits> bytes;
  // Whether a frame with these bits is certain to match, provided that it is at least as long as the two
  // `reach` members say. Otherwise the BPF program must confirm the match.
  bool is_sufficient = false;
  std::uint32_t reach = 0;
  std::uint32_t reach_after_ip_header = 0;
};

// The offset of the IP header in a frame, as FrameView presents it to a filter that names these headers.
std::uint32_t ip_header_offset(const NamedHeaders& named) noexcept;

// Every frame that the filter matches also matches at least one of the terms.
std::vector<FilterTerm> terms_of(const Filter& filter);

}  // namespace linksmith::pipeline
