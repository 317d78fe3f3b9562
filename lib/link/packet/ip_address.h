// IPv4 and IPv6 addresses and prefixes, as numbers and as text.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/quantities.h"
#include "core/units.h"

namespace linksmith::inline packet {

struct IpAddress {
  bool v6 = false;
  Uint128 number = 0;

  // 0 for IPv4 and 1 for IPv6, as an index into per-family arrays.
  std::size_t family() const noexcept { return v6 ? 1 : 0; }
  unsigned bits() const noexcept { return v6 ? 128 : 32; }
  // In network byte order. An IPv4 address fills the first four bytes.
  std::array<std::uint8_t, 16> bytes() const noexcept;

  auto operator<=>(const IpAddress&) const = default;  // NOLINT(readability-implicit-bool-conversion)
};

// A subnet, or an address within one.
struct Prefix {
  IpAddress address;
  unsigned length = 0;

  static Prefix host(IpAddress only) noexcept { return {only, only.bits()}; }

  Uint128 host_mask() const noexcept {
    return length == address.bits() ? 0 : ~Uint128{0} >> (128 - address.bits() + length);
  }
  Prefix subnet() const noexcept { return {{address.v6, address.number & ~host_mask()}, length}; }
  bool contains(IpAddress other) const noexcept { return Prefix{other, length}.subnet() == subnet(); }
  bool overlaps(const Prefix& other) const noexcept {
    return address.v6 == other.address.v6 && (contains(other.address) || other.contains(address));
  }

  auto operator<=>(const Prefix&) const = default;  // NOLINT(readability-implicit-bool-conversion)
};

// Returns nullopt if `text` is not an IP address.
std::optional<IpAddress> ip_address_in(std::string_view text);
// Parses "10.0.0.1/24". A missing prefix length is read as 0. Throws InputError.
Prefix parse_prefix(std::string_view text);

using core::to_text;  // which these overloads would otherwise hide
std::string to_text(IpAddress address);
std::string to_text(const Prefix& prefix);

}  // namespace linksmith::inline packet
