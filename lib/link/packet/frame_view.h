// A frame as a filter sees it. libpcap expects IP right after Ethernet's header and TCP right after IP's,
// unless the filter says otherwise. So the headers that a filter does not name are left out of what it is
// shown.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "link/packet/headers.h"

namespace linksmith::inline packet {

// What a filter names, and so must be shown.
struct NamedHeaders {
  // The ids of a frame's tags, PPPoE session and labels are shown in made-up VLAN tags, which every frame
  // then has. These are their places. The first tag of each header has `present` set if the frame has that
  // header.
  static constexpr std::size_t most_tags = 3;
  static constexpr std::size_t most_labels = 4;
  static constexpr std::size_t pppoe_slot = most_tags;       // and the session's id in the next
  static constexpr std::size_t label_slot = pppoe_slot + 2;  // two for each: the top 4 bits, and the rest
  static constexpr std::size_t most_slots = label_slot + 2 * most_labels;
  static constexpr unsigned present = 0x8000;

  std::uint8_t slots = 0;
  bool link_layer = false;  // in place of those, it sees the real headers
  bool extension_headers = false;
  bool fragment_fields = false;  // so it judges each fragment by itself

  bool operator==(const NamedHeaders&) const = default;
};

class FrameView {
 public:
  struct Shown {
    Bytes bytes;
    std::uint32_t length;  // on the wire, with the headers that are left out
  };

  // `frame` may be only the start of a frame of `length` bytes. It must outlive the view.
  FrameView(Bytes frame, std::uint32_t length) noexcept : own_{frame, length} {}

  // For a later fragment, before the first show().
  void follow(Shown first_fragment) noexcept { first_ = first_fragment; }

  Bytes own() const noexcept { return own_.bytes; }
  // Lasts until the next call.
  const Shown& show(const NamedHeaders& named) noexcept {
    const Shown& frame = !first_ || reads_fragment_header(named) ? own_ : *first_;
    if (named.slots == 0 && !may_hide_transport(frame.bytes)) return frame;
    if (stripped_for_ != named) {
      stripped_.bytes = strip(frame.bytes, stripped_for_.emplace(named));
      stripped_.length = frame.length;
    }
    return stripped_;
  }

 private:
  bool reads_fragment_header(const NamedHeaders& named) const noexcept {
    return find_network_layer(own_.bytes).type == ether_type::ipv4 ? named.fragment_fields
                                                                   : named.extension_headers;
  }
  Bytes strip(Bytes frame, const NamedHeaders& named) noexcept;

  Shown own_;
  std::optional<Shown> first_;
  std::optional<NamedHeaders> stripped_for_;
  Shown stripped_{};
  std::array<std::uint8_t, 2048> buffer_;  // a filter sees no further into an encapsulated frame
};

}  // namespace linksmith::inline packet
