// A frame's headers, parsed only when something asks for them. A later fragment has those of its first.
#pragma once

#include <netinet/in.h>

#include <optional>
#include <utility>

#include "link/packet/datagram.h"
#include "link/packet/fragment_table.h"
#include "link/packet/frame_view.h"

namespace linksmith::pipeline {

class Headers {
 public:
  // `first` is null unless it is a later fragment, and must outlive this.
  Headers(Bytes frame, std::uint32_t length, const FragmentTable::FirstFragment* first) noexcept
      : view(frame, length), length_(length), first_(first) {
    if (first != nullptr) view.follow({first->start(), first->length});
  }

  // As it was at the first call. All of a later fragment's data is payload.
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
