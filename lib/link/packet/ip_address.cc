#include "link/packet/ip_address.h"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <charconv>

#include "core/decimal_value.h"
#include "core/error.h"

namespace linksmith::inline packet {

std::array<std::uint8_t, 16> IpAddress::bytes() const noexcept {
  std::array<std::uint8_t, 16> ordered{};
  for (unsigned i = 0; i < bits() / 8; ++i)
    ordered[i] = static_cast<std::uint8_t>(number >> (bits() - 8 - 8 * i));
  return ordered;
}

std::optional<IpAddress> ip_address_in(std::string_view text) {
  IpAddress address{text.find(':') != std::string_view::npos};
  std::array<std::uint8_t, 16> bytes{};
  if (inet_pton(address.v6 ? AF_INET6 : AF_INET, trimmed(text).c_str(), bytes.data()) != 1)
    return std::nullopt;
  for (unsigned i = 0; i < address.bits() / 8; ++i) address.number = address.number << 8U | bytes[i];
  return address;
}

Prefix parse_prefix(std::string_view text) {
  const std::size_t slash = text.find('/');
  const std::optional<IpAddress> address = ip_address_in(text.substr(0, slash));
  if (!address) {
    throw InputError(
        fmt::format("'{}' is not an IP address; write one such as 10.0.0.2/24 or fd00::2/64", text));
  }
  Prefix prefix{*address};
  if (slash == std::string_view::npos) return prefix;
  const std::string length = trimmed(text.substr(slash + 1));
  const auto [end, error] = std::from_chars(length.data(), length.data() + length.size(), prefix.length);
  if (error != std::errc{} || end != length.data() + length.size() || prefix.length > address->bits()) {
    throw InputError(fmt::format("in '{}', the prefix length after the '/' must be a number up to {}", text,
                                 address->bits()));
  }
  return prefix;
}

std::string to_text(IpAddress address) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(address.v6 ? AF_INET6 : AF_INET, address.bytes().data(), text.data(), text.size());
}

std::string to_text(const Prefix& prefix) {
  return fmt::format("{}/{}", to_text(prefix.address), prefix.length);
}

}  // namespace linksmith::inline packet
