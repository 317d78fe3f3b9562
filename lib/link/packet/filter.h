// Picks frames by their content.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "core/error.h"
#include "link/packet/filter_text.h"

struct bpf_insn;

namespace linksmith::inline packet {

class Filter {
 public:
  // "default" picks ARP and the ICMPv6 neighbour, router and multicast-listener messages, tagged or not.
  // "none" picks nothing. Anything else is a libpcap expression; a bad one throws InputError.
  explicit Filter(std::string_view text);
  Filter() = default;

  // Only a libpcap expression. `place` is for the errors of bound().
  static Filter expression(std::string_view text, Place place = {});

  std::string text() const;

  // An expression with the names of nodes or links matches nothing until they are bound to addresses.
  bool has_names() const noexcept { return kind_ == Kind::unbound; }
  // Throws an InputError that begins with the filter's place, or with `fallback` if it has none.
  Filter bound(const NameLookup& look_up, const Place& fallback) const;

  bool is_expression() const noexcept { return kind_ >= Kind::program; }
  // Unless it is one, it matches only frames whose EtherType has one of these bits. IPv4's has none.
  std::uint16_t type_bits() const noexcept { return kind_ == Kind::discovery ? 0x8006 : 0; }

  // Of an expression. The first is null until its names are bound.
  const bpf_insn* program() const noexcept;
  const NamedHeaders& named() const noexcept;

  // `frame` may be only the start of a frame of `length` bytes.
  bool matches(Bytes frame, std::uint32_t length) const noexcept {
    if (kind_ != Kind::discovery) return kind_ == Kind::program && run_program(frame, length);
    if (frame.size() < ethernet_header_size) return false;
    const std::uint16_t type = load16(frame, ether_type_offset);
    return type == ether_type::arp ||
           ((type == ether_type::ipv6 || is_vlan_tag(type)) && is_discovery(frame));
  }

  // For an expression, and a frame as its view shows it.
  bool accepts(FrameView::Shown frame) const noexcept;

  // For a frame that several filters look at, or that is a fragment.
  bool matches(FrameView& frame) const noexcept;

 private:
  enum class Kind : std::uint8_t { nothing, discovery, program, unbound };

  static bool is_discovery(Bytes frame) noexcept;
  bool run_program(Bytes frame, std::uint32_t length) const noexcept;

  // Shared, so that copying a filter allocates nothing.
  struct Program;

  Kind kind_ = Kind::discovery;
  std::shared_ptr<const Program> program_;
};

}  // namespace linksmith::inline packet
