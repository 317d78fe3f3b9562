#include "fabric/wiring.h"

namespace linksmith {

DirectionSettings settings_for(const LinkDirection& direction, std::uint64_t seed) {
  const Shaping& shaping = direction.shaping();
  DirectionSettings settings{
      // The last name is the flow rule's; packets that match no rule have the empty one.
      .draws = DrawStream(seed, {direction.link().name, side_names[direction.side()], ""}),
      .exempt = shaping.exempt,
      .mtu = shaping.mtu,
      .loss = shaping.loss,
      .rate = shaping.rate,
      .burst = shaping.burst,
      .overhead = shaping.overhead,
      .delay = shaping.delay,
      .jitter = shaping.jitter,
      .jitter_reorders = shaping.jitter_reorders,
  };
  for (const PatternFile& file : shaping.patterns) settings.patterns.push_back(file.pattern);
  const QueueSize queue = direction.queue();
  (queue.unit == QueueSize::Unit::packets ? settings.queue_frames : settings.queue_bytes) = queue.amount;
  return settings;
}

}  // namespace linksmith
