// A packet filter: a libpcap (BPF) expression, a FieldMatch, or the built-in match for ARP and neighbour
// discovery.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "core/error.h"
#include "link/packet/field_match.h"

struct bpf_insn;

namespace linksmith::inline packet {

class Filter {
 public:
  // "default" matches ARP and ICMPv6 neighbour discovery, router discovery and MLD, tagged or not. "none"
  // matches nothing. Anything else is a libpcap expression; a bad one throws InputError.
  explicit Filter(std::string_view text);
  Filter() = default;

  // Accepts only a libpcap expression. `place` prefixes the errors of bound().
  static Filter expression(std::string_view text, Place place = {});

  // A map counts as an expression.
  static Filter of_fields(FieldMatch fields, Place place = {});

  std::string text() const;

  // An expression that names nodes or links matches nothing until bound() has resolved the names.
  bool has_names() const noexcept { return kind_ == Kind::unbound; }
  // Resolves the names. Throws an InputError prefixed with the filter's place, or else with `fallback`.
  Filter bound(const NameLookup& look_up, const Place& fallback) const;

  bool is_expression() const noexcept { return kind_ >= Kind::program; }
  // A quick pre-check. A non-expression filter matches only EtherTypes with one of these bits; IPv4 has none.
  std::uint16_t type_bits() const noexcept { return kind_ == Kind::discovery ? 0x8006 : 0; }

  // These are for expressions only. program() is null for a map, and until the names are resolved.
  const bpf_insn* program() const noexcept;
  const FieldMatch* fields() const noexcept;  // null unless it is a map
  const NamedHeaders& named() const noexcept;

  // `frame` may be a truncated frame of `length` bytes.
  bool matches(Bytes frame, std::uint32_t length) const noexcept {
    if (kind_ != Kind::discovery) return kind_ == Kind::program && run_program(frame, length);
    if (frame.size() < ethernet_header_size) return false;
    const std::uint16_t type = load16(frame, ether_type_offset);
    return type == ether_type::arp ||
           ((type == ether_type::ipv6 || is_vlan_tag(type)) && is_discovery(frame));
  }

  // Tests an expression against the result of FrameView::show().
  bool accepts(FrameView::Shown frame) const noexcept;

  // Use this overload for a fragment, or to share one view among several filters.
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
