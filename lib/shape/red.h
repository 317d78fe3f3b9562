// Random early detection (Floyd and Jacobson, 1993), and its gentle variant.
#pragma once

#include <cstdint>

#include "base/draw.h"
#include "shape/admission.h"
#include "shape/ticket.h"

namespace linksmith {

class Red {
 public:
  // `idle_frames` is how many frames the link could have sent while it stood idle before this one.
  Signal on_arrival(const Aqm& aqm, Amount queued, std::uint64_t idle_frames, std::uint64_t draw) noexcept {
    double keep = 1 - aqm.weight;
    for (; idle_frames != 0; idle_frames /= 2, keep *= keep) {
      if (idle_frames % 2 != 0) average_ *= keep;
    }
    const bool in_packets = aqm.min.unit == QueueSize::Unit::packets;
    average_ += aqm.weight * (static_cast<double>(in_packets ? queued.frames : queued.bytes) - average_);

    const auto min = static_cast<double>(aqm.min.amount);
    const auto max = static_cast<double>(aqm.max.amount);
    if (average_ < min) {
      count_ = -1;
      return Signal::none;
    }
    if (average_ >= (aqm.kind == Aqm::Kind::gentle_red ? 2 * max : max)) {
      count_ = 0;
      return Signal::drop;
    }
    const double top = aqm.probability.fraction;
    const double chance =
        average_ < max ? top * (average_ - min) / (max - min) : top + (1 - top) * (average_ - max) / max;
    // Raising the chance with each packet that is spared makes the gaps uniform instead of geometric.
    const double rest = 1 - static_cast<double>(++count_) * chance;
    if (rest > chance && !Chance({chance / rest}).happens(draw)) return Signal::none;
    count_ = 0;
    return Signal::congestion;
  }

 private:
  double average_ = 0;
  std::int64_t count_ = -1;  // packets since the last signal
};

}  // namespace linksmith
