// Picks frames by their content.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "packet/headers.h"

struct bpf_program;

namespace linksmith {

class Filter {
 public:
  // "default" picks ARP and the ICMPv6 neighbour, router and multicast-listener messages, tagged or not.
  // "none" picks nothing. Anything else is a libpcap expression; a bad one throws InputError.
  explicit Filter(std::string_view text);
  Filter() : Filter("default") {}

  const std::string& text() const noexcept { return text_; }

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

  Kind kind_ = Kind::program;
  std::shared_ptr<const bpf_program> program_;
  std::string text_;
};

}  // namespace linksmith
