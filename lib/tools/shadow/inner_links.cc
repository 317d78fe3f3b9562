#include "tools/shadow/inner_links.h"

namespace linksmith::shadow {

InnerLinks::InnerLinks(const ShadowSetup& setup, Receiver receive) : receive_(std::move(receive)) {
  const std::vector<LinkDirection> all = setup.topology.directions();
  for (InterfaceId iface = 0; iface < setup.production.ifaces.size(); ++iface) {
    const Segment& segment = setup.production.segment_at(iface);
    const Conditions keys =
        all[setup.layout.attachments[setup.production.ifaces[iface].attachment].direction].keys();
    if (segment.ifaces.size() < 2 || (!keys.nominal_rate().limited() && keys.delay == Duration::zero()))
      continue;
    DirectionSettings settings;
    settings.index = iface;
    settings.shaping.rate = keys.nominal_rate();
    settings.shaping.burst = keys.burst;
    settings.shaping.overhead = keys.overhead;
    settings.shaping.padded_length = keys.padded_length;
    settings.shaping.queue = keys.queue_at(keys.nominal_rate());
    // On a LAN, the up leg also emulates the down leg's delay.
    settings.shaping.delay = keys.delay * (segment.is_lan ? 2 : 1);
    directions_.try_emplace(setup.front[iface], settings, store_, pool_, scheduler_);
  }
}

void InnerLinks::send(InterfaceId from, Bytes frame, Time now) {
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
