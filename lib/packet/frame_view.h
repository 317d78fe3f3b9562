// A frame as a filter sees it. libpcap expects IP right after Ethernet's header and TCP right after IP's,
// unless the filter says otherwise. So the headers that a filter does not name are left out of what it is
// shown.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>

#include "packet/headers.h"

namespace linksmith {

// What a filter names, and so must be shown.
struct NamedHeaders {
  static constexpr std::uint16_t all = std::numeric_limits<std::uint16_t>::max();

  std::uint16_t tags = 0;  // the outermost so many
  std::uint16_t labels = 0;
  bool pppoe = false;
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
    if (!may_hide_transport(frame.bytes)) return frame;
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

}  // namespace linksmith
