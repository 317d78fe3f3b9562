// Per-frame metadata (arrival time and channel), which some ports store in a dynamic field of the mbuf.
#pragma once

#include <rte_errno.h>
#include <rte_mbuf.h>
#include <rte_mbuf_dyn.h>

#include <cstdint>

#include "core/error.h"
#include "core/quantities.h"

namespace linksmith::inline port {

struct MbufMeta {
  Time arrival;  // when the frame reached the port, like a NIC's RX timestamp
  std::uint32_t channel;

  bool operator==(const MbufMeta&) const = default;
};

class MbufMetaField {
 public:
  MbufMetaField() {
    const rte_mbuf_dynfield field{"linksmith_label", sizeof(MbufMeta), alignof(MbufMeta), 0};
    offset_ = rte_mbuf_dynfield_register(&field);
    if (offset_ < 0) throw RunError("DPDK has no room in its mbufs for labels: " + system_message(rte_errno));
  }

  MbufMeta& of(rte_mbuf* frame) const noexcept {
    return *reinterpret_cast<MbufMeta*>(reinterpret_cast<std::byte*>(frame) + offset_);
  }

 private:
  int offset_;
};

}  // namespace linksmith::inline port
