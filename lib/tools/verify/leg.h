// A direction of a link, or a leg of a LAN: what the topology promises, and what probes have shown and done
// so far.
#pragma once

#include <cstdint>
#include <vector>

#include "link/pattern/cursor.h"
#include "model/topology/topology.h"
#include "tools/verify/blind_spots.h"

namespace linksmith::verify {

// Follows the positions that probes take, and which of those a loss pattern hits.
struct Positions {
  // Takes the next.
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
  // One for each of the topology's directions, which must outlive them.
  static std::vector<Leg> all_of(const Topology& topology);

  const Shaping& shaping() const noexcept { return direction.shaping(); }
  // What probes meet. The link's `exempt` filter may spare them.
  double loss() const noexcept { return shaping().down ? 1 : exempt ? 0 : shaping().loss.mean(); }
  double jitter() const noexcept { return exempt ? 0 : to_seconds(shaping().jitter); }
  // Infinite for no limit.
  double expected_rate() const noexcept;
  double bits_in(std::uint32_t length) const noexcept {
    return 8.0 * (static_cast<double>(length) + shaping().overhead);
  }
  // How many frames of this length can wait for the rate.
  double queue_frames(std::uint32_t length) const noexcept;
  std::optional<std::string> blind_to(Quantity quantity) const {
    return blind_spots.reason(quantity, positions.taken);
  }
  void trust_rate() noexcept {
    rate = expected_rate();
    rate_in_doubt = false;
  }
  // Goes with a rewind of the network.
  void rewind();

  LinkDirection direction;
  std::uint32_t index;
  BlindSpots blind_spots;
  bool exempt;
  // The measured rate once there is one, so that a wrong rate is not blamed on latency or loss too.
  double rate = expected_rate();
  bool rate_in_doubt = false;
  bool serialises = shaping().burst == 0;
  bool seen_to_serialise = false;  // as well as not to, if the machine disturbed one of two streams
  Positions positions{};
  std::uint64_t closing_probes = 0;  // of the last stream; they may still be in the queue
};

}  // namespace linksmith::verify
