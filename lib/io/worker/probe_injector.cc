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
  for (const std::uint32_t index : directions) add(routes[index].settings);
}

void ProbeInjector::add(const DirectionSettings& settings) {
  DirectionContext& context = contexts_[settings.index];
  context.index = settings.index;
  context.shaping.patterns = settings.shaping.patterns;
  // No rule has an empty name, so this random stream cannot collide with a rule's.
  context.draws = settings.draws.named("").named("probe");
  if (last_turn_ != never) timer_queue_.by(last_turn_ + interval_, context);
}

Time ProbeInjector::poll(Time now) noexcept {
  if (last_turn_ == never) {
    for (auto& [index, context] : contexts_)
      timer_queue_.by(now + interval_ * index / network_size_, context);
  } else if (now - last_turn_ > 500ms) {
    for (auto& [index, context] : contexts_) context.watch.extend_timeouts(now - last_turn_);
  }
  last_turn_ = now;
  DirectionContext* const context = timer_queue_.pop_due(now);
  if (context == nullptr) return timer_queue_.next_deadline();
  probe(*context, now);
  // Poll again at once, since the probe may have changed the worker's next deadline.
  return now;
}

void ProbeInjector::probe(DirectionContext& context, Time now) noexcept {
  const Conditions& keys = worker_.conditions(context.index, now);
  const ProbeExpectation terms = ProbeExpectation::of(context.shaping, keys);
  const double bits = 8.0 * keys.charge(internal_probe_length);
  const Duration sparing =
      terms.rate.limited()
          ? from_seconds(parts_of_rate * bits / static_cast<double>(terms.rate.bits_per_second))
          : 0s;
  timer_queue_.by(now + std::max(interval_, sparing), context);
  context.watch.settle(now);
  if (!context.is_on || !context.watch.has_room()) return;
  std::array<std::uint8_t, internal_probe_length> frame{};
  store32(frame, 0, context.index);
  store32(frame, 4, context.watch.next_sequence());
  const DirectionCounters state = worker_.state(context.index);
  // A probe that a full queue drops is not counted, since it says nothing about the link's loss rate.
  if (const std::optional<Time> sent =
          worker_.inject(context.index, frame, context.draws.at(++context.turns), *this, now))
    context.watch.note_sent(*sent, terms, state.queued.bytes, state.is_trunk_busy);
}

void ProbeInjector::take(Bytes frame, Time due) noexcept {
  contexts_.find(load32(frame, 0))
      ->second.watch.note_arrival(load32(frame, 4), std::max(due, machine_time()));
}

}  // namespace linksmith::inline worker
