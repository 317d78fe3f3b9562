#include "tools/verify/leg.h"

#include <array>
#include <cmath>
#include <limits>

#include "io/probe/probe_frame.h"

namespace linksmith::verify {

std::vector<Leg> Leg::all_of(const Topology& topology) {
  std::array<std::uint8_t, shortest_probe> probe{};
  write_probe(probe, {});
  const std::vector<UnmodelledEffects> unmodelled = UnmodelledEffects::of(topology);
  std::vector<Leg> legs;
  for (const LinkDirection& direction : topology.directions()) {
    const auto index = static_cast<std::uint32_t>(legs.size());
    legs.push_back(
        {direction, index, unmodelled[index], direction.shaping().exempt.matches(probe, shortest_probe)});
    legs.back().rewind();
  }
  return legs;
}

double Leg::expected_rate() const noexcept {
  const BitRate expected = shaping().nominal_rate();
  return expected.limited() ? static_cast<double>(expected.bits_per_second)
                            : std::numeric_limits<double>::infinity();
}

double Leg::queue_frames(std::uint32_t length) const noexcept {
  const QueueSize queue = direction.queue();
  const auto amount = static_cast<double>(queue.amount);
  return queue.unit == QueueSize::Unit::packets ? amount : std::floor(8 * amount / bits_in(length));
}

void Leg::rewind() {
  positions = {};
  for (const PatternUse& use : shaping().patterns) {
    if (!exempt && loses_known_probes(use)) positions.hits.add(*use.pattern, use.end);
  }
}

}  // namespace linksmith::verify
