// Reads a filter's compiled program as a list of terms, each of which says what some bits of a frame must be.
// So filters can be put in tables, and mean exactly what libpcap makes of them.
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
  // Whether a frame with those bits is sure to match, if it is as long as the next two say. If not, it only
  // may.
  bool is_sufficient = false;
  std::uint32_t reach = 0;
  std::uint32_t reach_after_ip_header = 0;
};

// Of a frame as that filter is shown it.
std::uint32_t ip_header_offset(const NamedHeaders& named) noexcept;

// Every frame that the expression matches has the bits of at least one.
std::vector<FilterTerm> terms_of(const Filter& filter);

}  // namespace linksmith::pipeline
