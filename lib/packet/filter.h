// Picks frames by their content.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "packet/headers.h"

namespace linksmith {

class Filter {
 public:
  // "default" picks ARP and the ICMPv6 neighbour, router and multicast-listener messages, tagged or not.
  // "none" picks nothing. Anything else is a libpcap expression; a bad one throws InputError.
  explicit Filter(std::string_view text);
  Filter() = default;

  // Only a libpcap expression.
  static Filter expression(std::string_view text);

  std::string text() const;

  bool is_expression() const noexcept { return kind_ == Kind::program; }
  // Unless it is one, it matches only frames whose EtherType has one of these bits. IPv4's has none.
  std::uint16_t type_bits() const noexcept { return kind_ == Kind::discovery ? 0x8006 : 0; }

  // `frame` may be only the start of a frame of `length` bytes.
  bool matches(Bytes frame, std::uint32_t length) const noexcept {
    if (kind_ != Kind::discovery) return kind_ == Kind::program && run_program(frame, length);
    if (frame.size() < ethernet_header_size) return false;
    const std::uint16_t type = load16(frame, ether_type_offset);
    return type == ether_type::arp ||
           ((type == ether_type::ipv6 || is_vlan_tag(type)) && is_discovery(frame));
  }

 private:
  enum class Kind : std::uint8_t { nothing, discovery, program };

  static bool is_discovery(Bytes frame) noexcept;
  bool run_program(Bytes frame, std::uint32_t length) const noexcept;

  // Shared, so that copying a filter allocates nothing.
  struct Program;

  Kind kind_ = Kind::discovery;
  std::shared_ptr<const Program> program_;
};

}  // namespace linksmith
