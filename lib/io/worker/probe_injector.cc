#include "io/worker/probe_injector.h"

#include <algorithm>

#include "core/machine.h"

namespace linksmith::inline worker {
namespace {

using namespace std::chrono_literals;

// Probes use at most 1/parts_of_rate of a link's rate, and are at least `least_gap` apart across the network.
constexpr int parts_of_rate = 200;
constexpr Duration least_gap = 200us;

}  // namespace

ProbeInjector::ProbeInjector(Worker& worker, std::span<const Route> routes,
                             std::span<const std::uint32_t> directions, Duration interval)
    : worker_(worker),
      interval_(std::max(interval, least_gap * std::ssize(routes))),
      network_size_(std::ssize(routes)) {
  for (const std::uint32_t index : directions) {
    const Route& route = routes[index];
    Lane& lane = lanes_[index];
    lane.index = index;
    lane.shaping.patterns = route.settings.shaping.patterns;
    // No rule has an empty name, so this random stream cannot collide with a rule's.
    lane.draws = route.settings.draws.named("").named("probe");
  }
}

Time ProbeInjector::poll(Time now) noexcept {
  if (last_turn_ == never) {
    for (auto& [index, lane] : lanes_) agenda_.by(now + interval_ * index / network_size_, lane);
  } else if (now - last_turn_ > 500ms) {
    for (auto& [index, lane] : lanes_) lane.watch.excuse(now - last_turn_);
  }
  last_turn_ = now;
  Lane* const lane = agenda_.pop_due(now);
  if (lane == nullptr) return agenda_.next_deadline();
  probe(*lane, now);
  // Poll again at once, since the probe may have changed the worker's next deadline.
  return now;
}

void ProbeInjector::probe(Lane& lane, Time now) noexcept {
  const Conditions& keys = worker_.conditions(lane.index, now);
  const WatchTerms terms = WatchTerms::of(lane.shaping, keys);
  const double bits = 8.0 * keys.charge(own_probe_length);
  const Duration sparing =
      terms.rate.limited()
          ? from_seconds(parts_of_rate * bits / static_cast<double>(terms.rate.bits_per_second))
          : 0s;
  agenda_.by(now + std::max(interval_, sparing), lane);
  lane.watch.settle(now);
  if (!lane.watch.has_room()) return;
  std::array<std::uint8_t, own_probe_length> frame{};
  store32(frame, 0, lane.index);
  store32(frame, 4, lane.watch.next_sequence());
  const std::uint64_t queued = worker_.state(lane.index).queued.bytes;
  // A probe that a full queue drops is not counted, since it says nothing about the link's loss rate.
  if (const std::optional<Time> sent =
          worker_.inject(lane.index, frame, lane.draws.at(++lane.turns), *this, now))
    lane.watch.note_sent(*sent, terms, queued);
}

void ProbeInjector::take(Bytes frame) noexcept {
  lanes_.find(load32(frame, 0))->second.watch.note_arrival(load32(frame, 4), machine_time());
}

}  // namespace linksmith::inline worker
