// A direction of a link, or a leg of a LAN: its expected shaping, and what the probes so far have measured on
// it and consumed of its patterns.
#pragma once

#include <cstdint>
#include <vector>

#include "link/pattern/cursor.h"
#include "model/topology/topology.h"
#include "tools/verify/unmodelled_effects.h"

namespace linksmith::verify {

// Tracks the pattern positions that probes consume, and which of them a loss pattern drops.
struct Positions {
  // Consumes the next position.
  bool next_is_hit() noexcept {
    if (++taken != hits.hit()) return false;
    hits.advance();
    return true;
  }

  PatternUnion hits{};
  std::uint64_t taken = 0;
};

class Leg {
 public:
  // Returns one leg for each direction. The topology must outlive the legs.
  static std::vector<Leg> all_of(const Topology& topology);

  const Shaping& shaping() const noexcept { return direction.shaping(); }
  // The loss and jitter that probes experience. The link's `exempt` filter may exclude the probes.
  double loss() const noexcept { return shaping().down ? 1 : exempt ? 0 : shaping().loss.mean(); }
  double jitter() const noexcept { return exempt ? 0 : to_seconds(shaping().jitter); }
  // In bit/s; infinite if there is no rate limit.
  double expected_rate() const noexcept;
  double bits_in(std::uint32_t length) const noexcept {
    return 8.0 * (static_cast<double>(length) + shaping().overhead);
  }
  // How many frames of this length fit in the queue.
  double queue_frames(std::uint32_t length) const noexcept;
  std::optional<std::string> skip_reason(Quantity quantity) const {
    return unmodelled.reason(quantity, positions.taken);
  }
  void trust_rate() noexcept {
    rate = expected_rate();
    rate_in_doubt = false;
  }
  // Resets the pattern positions. Call it whenever the network is rewound.
  void rewind();

  LinkDirection direction;
  std::uint32_t index;
  UnmodelledEffects unmodelled;
  bool exempt;
  // The measured rate once there is one, so that a wrong rate is not blamed on latency or loss too.
  double rate = expected_rate();
  bool rate_in_doubt = false;
  bool serialises = shaping().burst == 0;
  bool seen_to_serialise = false;  // can contradict `serialises` if one of two streams was disturbed
  Positions positions{};
  std::uint64_t closing_probes = 0;  // sent by the last stream; they may still be in the queue
};

}  // namespace linksmith::verify
