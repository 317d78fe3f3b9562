#include "shape/memory_need.h"

#include <algorithm>

#include "base/units.h"
#include "shape/flow_table.h"
#include "shape/packing.h"
#include "shape/ticket.h"

namespace linksmith {
namespace {

// An ARP message from a veth, which does not pad.
constexpr std::uint32_t shortest_frame = 42;
// Frames stay a little past their deadlines, since a worker has other things to do.
constexpr Duration slack = std::chrono::milliseconds(1);

template <class Value>
void raise_to(Value& most, Value value) {
  most = std::max(most, value);
}

bool always_gives_the_rate(const PatternUse& use) {
  return use.effect() == Effect::rate && !use.picks_packets() && use.end != PatternEnd::stop &&
         !use.pattern->has_gaps();
}

Duration reach_of(const Distribution* distribution, Duration jitter) {
  return distribution == nullptr ? jitter : distribution->reach(jitter);
}

}  // namespace

Envelope::Envelope(const DirectionSettings& settings, DefaultQueue default_queue)
    : default_queue_(default_queue),
      pipes_(1),
      logs_(1 + static_cast<std::size_t>(
                    std::ranges::count_if(settings.shaping.flows, &FlowRule::has_own_queue))),
      ticket_size_(settings.plain() ? 0 : sizeof(Ticket)) {
  const Shaping& shaping = settings.shaping;
  // Each key's worst is taken on its own, which covers the changes in any order.
  std::vector<Conditions> states{shaping};
  for (const Cue& cue : settings.cues) cue.change.apply_to(states.emplace_back(shaping));
  const auto add = [&](const Change& change, const std::vector<PatternUse>& patterns, Bounds& bounds,
                       bool owns_queue) {
    const bool rate_is_overridden = std::ranges::any_of(patterns, always_gives_the_rate);
    for (Conditions keys : states) {
      change.apply_to(keys);
      add_keys(keys, bounds, owns_queue, rate_is_overridden);
    }
    for (const PatternUse& use : patterns) add_pattern(use, bounds);
  };
  add({}, shaping.patterns, pipes_.front(), true);
  for (const FlowRule& rule : shaping.flows) {
    if (!rule.bypass)
      add(rule.change, rule.patterns, rule.has_own_queue() ? pipes_.emplace_back() : pipes_.front(),
          rule.has_own_queue());
  }
  Duration jitter{};
  for (const Distribution* const distribution : distributions_)
    raise_to(jitter, reach_of(distribution, jitter_));
  longest_stay_ = delay_ + std::max(jitter, placed_jitter_) + (holds_back_ ? timeout_ : Duration::zero()) +
                  slot_ + settings.deferred_stay;
}

void Envelope::add_keys(const Conditions& keys, Bounds& bounds, bool owns_queue, bool rate_is_overridden) {
  raise_to(delay_, keys.delay);
  raise_to(jitter_, keys.jitter);
  drifts_ = drifts_ || keys.jitter_drifts();
  distributions_.insert(keys.distribution.get());
  raise_to(timeout_, keys.reorder_timeout);
  holds_back_ = holds_back_ || (keys.reorder.odds.share.fraction > 0 && keys.reorder.distance != skips_delay);
  if (!owns_queue) return;
  raise_to(slot_, keys.slot.gap + reach_of(keys.slot.distribution.get(), keys.slot.spread));
  const BitRate rate = keys.trace ? keys.trace->peak_rate : keys.rate;
  bounds.unlimited = bounds.unlimited || (!rate.limited() && !rate_is_overridden);
  raise_to(bounds.widest.rate, rate);
  raise_to(bounds.widest.burst, keys.burst);
  raise_to(bounds.widest.delay, keys.delay);
  raise_to(bounds.widest.return_delay, keys.return_delay);
  raise_to(bounds.widest.placed_round_trip, keys.placed_round_trip);
  bounds.widest.legs = keys.legs;
  bounds.widest.mtu = std::min(bounds.widest.mtu.value_or(ethernet_mtu), keys.mtu.value_or(ethernet_mtu));
  bounds.queues.push_back(default_queue_ == DefaultQueue::whole ? keys.queue
                                                                : keys.queue.value_or(QueueSize{}));
  // Cells only add to a frame's cost, unless their overhead is negative.
  const std::int32_t overhead = keys.overhead - (keys.trace ? std::int32_t{Trace::free_bytes} : 0);
  bounds.charges.emplace_back(overhead, keys.cell.overhead < 0 ? keys.cell : Cells{});
  bounds.has_slots = bounds.has_slots || keys.slot.on();
}

void Envelope::add_pattern(const PatternUse& use, Bounds& bounds) {
  const std::uint64_t top = use.pattern->largest_value();
  const Effect effect = use.effect();
  if (effect == Effect::delay) raise_to(delay_, Duration(top));
  if (effect == Effect::jitter) raise_to(placed_jitter_, Duration(top / 2));
  drifts_ = drifts_ || use.drifts;
  if (effect == Effect::slot) raise_to(slot_, Duration(top));
  if (effect == Effect::reorder) holds_back_ = true;
  if (effect == Effect::queue) bounds.queues.emplace_back(QueueSize{QueueSize::Unit::packets, top});
  if (use.tracks_flows()) tables_ += FlowTable::bytes_for(use.max_flows);
  if (effect != Effect::rate) return;
  bounds.unlimited = bounds.unlimited || use.pattern->has_unlimited();
  bounds.stalls = bounds.stalls || use.pattern->least_value() == 0;
  raise_to(bounds.widest.rate, BitRate{top});
}

std::optional<std::uint64_t> Envelope::frames_held(std::uint32_t length) const {
  std::uint64_t frames = 0;
  for (const Bounds& bounds : pipes_) {
    if (bounds.unlimited && longest_stay_ > Duration::zero()) return std::nullopt;
    if (bounds.unlimited) frames += burst_size;
    Conditions keys = bounds.widest;
    if (bounds.unlimited && !keys.rate.limited() && !bounds.stalls) continue;
    std::uint64_t charged = unbounded;
    for (const auto& [overhead, cell] : bounds.charges) {
      std::tie(keys.overhead, keys.cell) = std::pair(overhead, cell);
      charged = std::min<std::uint64_t>(charged, keys.charge(length));
    }
    std::uint64_t queued = 0;
    for (const std::optional<QueueSize>& given : bounds.queues) {
      keys.queue = given;
      const QueueSize size = keys.queue_at(keys.rate);
      raise_to(queued, std::min(size.unit == QueueSize::Unit::packets ? size.amount : size.amount / charged,
                                unbounded >> 24U));
      raise_to(queued, size.sure_packets);
    }
    const std::uint64_t delayed = (bytes_in(keys.rate, longest_stay_ + slack) + keys.burst) / charged + 1;
    // Slots have a second queue.
    frames += (delayed + queued + 1) * (bounds.has_slots ? 2 : 1);
  }
  return frames;
}

std::uint64_t Envelope::bounded_need() && {
  std::erase_if(pipes_, [](const Bounds& bounds) { return bounds.unlimited; });
  return memory_need(longest_frame(ethernet_mtu)).value_or(0);
}

std::optional<std::uint64_t> Envelope::memory_need(std::uint32_t longest) const {
  std::uint64_t chunks = 0;
  // Of the lengths that share a record size, the shortest makes the most frames.
  for (std::uint32_t length = shortest_frame; length <= longest; length = (length + 15) / 16 * 16 + 1) {
    const std::optional<std::uint64_t> frames = frames_held(length);
    if (!frames) return std::nullopt;
    chunks = std::max(chunks, *frames / (RecordLog::chunk_room / Record::size_with(length + ticket_size_)));
  }
  // The first and the last chunk of a log are partly empty, and on the full path a queue has two logs.
  return (chunks + 3 * logs_ * (ticket_size_ == 0 ? 1 : 2)) * Chunk::size;
}

}  // namespace linksmith
