// A frame's headers, parsed on demand. A later IP fragment gets the transport header of its first fragment.
#pragma once

#include <netinet/in.h>

#include <optional>
#include <utility>

#include "link/packet/datagram.h"
#include "link/packet/fragment_table.h"
#include "link/packet/frame_view.h"
#include "link/pipeline/burst.h"

namespace linksmith::pipeline {

class Headers {
 public:
  // `first` is null unless the frame is a later fragment, and must outlive this object. `its_tag` is as in a
  // Record.
  Headers(Bytes frame, std::uint32_t length, const FragmentTable::FirstFragment* first,
          std::uint32_t its_tag) noexcept
      : view(frame, length, tag::pcp_of(its_tag)), length_(length), first_(first) {
    if (first != nullptr) view.follow({first->start(), first->length});
  }

  Headers(const Burst& burst, std::size_t index) noexcept
      : Headers(burst.frames[index].bytes(), burst.frames[index].length, burst.first_fragment(index),
                burst.frames[index].tag) {}

  // Parsed at the first call, and then cached. All of a later fragment's data counts as payload.
  const std::optional<Datagram>& datagram() noexcept {
    if (std::exchange(dissected_, true)) return datagram_;
    new (&datagram_) std::optional<Datagram>(dissect(view.own(), length_));
    if (datagram_ && first_ != nullptr)
      continue_datagram(*datagram_, view.own(), first_->start(), first_->length);
    return datagram_;
  }

  bool has_tcp_data() noexcept {
    return datagram() && datagram_->flow.protocol == IPPROTO_TCP && datagram_->payload_size != 0;
  }

  FrameView view;  // for filters

 private:
  std::uint32_t length_;
  const FragmentTable::FirstFragment* first_;
  bool dissected_ = false;
  std::optional<Datagram> datagram_;
};

}  // namespace linksmith::pipeline
