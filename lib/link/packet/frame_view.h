// Normalises a frame for a BPF filter. By default, libpcap expects IP right after the Ethernet header and TCP
// right after the IP header. The view therefore strips any header in between that the filter does not name.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "link/packet/headers.h"

namespace linksmith::inline packet {

// The headers that a filter refers to, which the view must therefore keep.
struct NamedHeaders {
  // The view encodes VLAN IDs, the PPPoE session ID and MPLS labels in synthetic VLAN tags ("slots"), which
  // it inserts into every frame. These constants give the slots' layout. The first slot of each header has
  // `present` set if the frame has that header.
  static constexpr std::size_t most_tags = 3;
  static constexpr std::size_t most_labels = 4;
  static constexpr std::size_t pppoe_slot = most_tags;       // the next slot has the session ID
  static constexpr std::size_t label_slot = pppoe_slot + 2;  // two per label: top 4 bits, low 16 bits
  static constexpr std::size_t most_slots = label_slot + 2 * most_labels;
  static constexpr unsigned present = 0x8000;

  std::uint8_t slots = 0;
  bool link_layer = false;  // the filter sees the real L2 headers instead of slots
  bool extension_headers = false;
  bool fragment_fields = false;  // the filter matches each fragment on its own header

  bool fields = false;   // the filter is a FieldMatch, and sees the frame's HeaderFields
  bool tunnels = false;  // with those of a tunnel

  bool operator==(const NamedHeaders&) const = default;
};

class FrameView {
 public:
  struct Shown {
    Bytes bytes;
    std::uint32_t length;  // on the wire, including the stripped headers
  };

  // `frame` may be a truncated frame of `length` bytes. It must outlive the view. `pcp` is that of a VLAN tag
  // that a trunk has stripped.
  FrameView(Bytes frame, std::uint32_t length, std::uint8_t pcp = 0) noexcept
      : own_{frame, length}, pcp_(pcp) {}

  // Makes filters see the first fragment in place of this later one. Call it before the first show().
  void follow(Shown first_fragment) noexcept { first_ = first_fragment; }

  Bytes own() const noexcept { return own_.bytes; }
  // The frame as a filter with these named headers must see it. The result is valid until the next call.
  const Shown& show(const NamedHeaders& named) noexcept {
    const Shown& frame = !first_ || reads_fragment_header(named) ? own_ : *first_;
    if (named.slots == 0 && !named.fields && !may_hide_transport(frame.bytes)) return frame;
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
  std::uint8_t pcp_;
  std::optional<Shown> first_;
  std::optional<NamedHeaders> stripped_for_;
  Shown stripped_{};
  std::array<std::uint8_t, 2048> buffer_;  // a filter sees no further into an encapsulated frame
};

}  // namespace linksmith::inline packet
