#include "tools/shadow/inner_links.h"

namespace linksmith::shadow {

InnerLinks::InnerLinks(const Scene& scene, Receiver receive) : receive_(std::move(receive)) {
  const std::vector<LinkDirection> all = scene.topology.directions();
  for (PlugId plug = 0; plug < scene.production.plugs.size(); ++plug) {
    const Segment& segment = scene.production.segment_at(plug);
    const Conditions keys =
        all[scene.layout.attachments[scene.production.plugs[plug].attachment].direction].keys();
    if (segment.plugs.size() < 2 || (!keys.nominal_rate().limited() && keys.delay == Duration::zero()))
      continue;
    DirectionSettings settings;
    settings.index = plug;
    settings.shaping.rate = keys.nominal_rate();
    settings.shaping.burst = keys.burst;
    settings.shaping.overhead = keys.overhead;
    settings.shaping.padded_length = keys.padded_length;
    settings.shaping.queue = keys.queue_at(keys.nominal_rate());
    // On a LAN, the up leg also emulates the down leg's delay.
    settings.shaping.delay = keys.delay * (segment.is_lan ? 2 : 1);
    directions_.try_emplace(scene.front[plug], settings, store_, pool_, scheduler_);
  }
}

void InnerLinks::send(PlugId from, Bytes frame, Time now) {
  const auto direction = directions_.find(from);
  if (direction == directions_.end()) return receive_(from, frame);
  HeapFrame* const copy = store_.make(frame);
  direction->second.receive({&copy, 1}, now);
}

Time InnerLinks::advance(Time now) {
  Time next = never;
  for (auto& [from, direction] : directions_) {
    while (direction.next_deadline() <= now) {
      Departures<HeapFrame*> due;
      direction.release(now, now, due);
      for (HeapFrame* const frame : std::span(due.frames).first(due.count)) {
        receive_(from, frame->bytes);
        store_.discard(frame);
      }
    }
    next = std::min(next, direction.next_deadline());
  }
  return next;
}

}  // namespace linksmith::shadow
