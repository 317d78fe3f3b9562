#include "link/memory_need.h"

#include <algorithm>

#include "core/units.h"
#include "link/effects/descriptor.h"
#include "link/pipeline/flow_table.h"
#include "link/pipeline/record_log.h"

namespace linksmith::inline link {
namespace {

// An ARP message from a veth, which does not pad.
constexpr std::uint32_t shortest_frame = 42;
// Frames stay a little past their deadlines, since a worker also serves other directions.
constexpr Duration slack = std::chrono::milliseconds(1);

template <class Value>
void raise_to(Value& most, Value value) {
  most = std::max(most, value);
}

bool always_gives_the_rate(const PatternUse& use) {
  return use.effect() == Effect::rate && !use.filters_packets() && use.end != PatternEnd::stop &&
         !use.pattern->has_gaps();
}

void note_reordering(const PatternUse& use, WorstCase::QueueNeeds& needs) {
  needs.holds_back = true;
  needs.reorders = needs.reorders || use.pattern->least_value() == skips_delay;
}

Duration reach_of(const Distribution* distribution, Duration jitter) {
  return distribution == nullptr ? jitter : distribution->reach(jitter);
}

}  // namespace

WorstCase::WorstCase(const DirectionSettings& settings, DefaultQueue default_queue)
    : default_queue_(default_queue),
      queues_(1),
      keeps_meta_(settings.carries_over),
      is_logged_(settings.taps.log != nullptr),
      is_recorded_(settings.taps.decisions != nullptr) {
  const Shaping& shaping = settings.shaping;
  // Each key's worst value is taken independently, which covers the changes in any order.
  std::vector<std::vector<const Change*>> changes(shaping.flows.size() + 1);
  for (const ScheduledEvent& scheduled : settings.scheduled_events)
    changes[scheduled.rule].push_back(&scheduled.change);
  // The link, and the rules down to the present one.
  struct Level {
    std::size_t number;
    std::vector<Conditions> states;
    std::size_t queue = 0;  // an index into `queues_`
    QueueNeeds by_patterns{};
  };
  std::vector<Level> path;
  const auto enter = [&](Level level, const FlowRule* rule, std::span<const PatternUse> patterns) {
    for (const Change* const change : changes[level.number])
      change->apply_to(level.states.emplace_back(level.states.front()));
    for (const PatternUse& use : patterns) {
      if (use.effect() == Effect::reorder) note_reordering(use, level.by_patterns);
    }
    add_rule(rule, level.states, patterns, queues_[level.queue], rule == nullptr || rule->has_own_queue());
    path.push_back(std::move(level));
  };
  enter({0, {shaping}}, nullptr, shaping.patterns);
  queues_.front().needs.is_bounded = shaping.trunk.on();
  const std::vector<std::uint16_t> parents = shaping.parents();
  for (const FlowRule& rule : shaping.flows) {
    const std::size_t number = has_background_.size();
    while (path.back().number != parents[number - 1]) path.pop_back();
    const std::size_t rank = rule.has_own_queue() ? queue_count_++ : 0;
    if (rule.bypass) {
      has_background_.push_back(false);
      continue;
    }
    Level level = path.back();
    level.number = number;
    for (Conditions& keys : level.states) {
      keys.keep_inherited();
      rule.change.apply_to(keys);
    }
    if (rank != 0) {
      const Bounds& above = queues_[level.queue];
      Bounds own{.is_limited = above.is_limited,
                 .is_always_bounded = above.is_always_bounded || !above.unlimited,
                 .rank = rank,
                 .needs = level.by_patterns};
      own.needs.is_bounded = above.is_limited;
      if (own.is_always_bounded) own.widest.rate = above.widest.rate;
      level.queue = queues_.size();
      queues_.push_back(std::move(own));
    }
    enter(std::move(level), &rule, rule.patterns);
  }
  for (Bounds& bounds : queues_) {
    bounds.needs.reorders = bounds.needs.reorders || (settings.carries_over && !settings.is_up_leg());
    tables_ += bounds.needs.discipline_memory;
  }
  Duration jitter{};
  for (const Distribution* const distribution : distributions_)
    raise_to(jitter, reach_of(distribution, jitter_));
  longest_latency_ = delay_ + std::max(jitter, placed_jitter_) + (holds_back_ ? timeout_ : Duration::zero()) +
                     hold_ + settings.deferred_delay;
}

void WorstCase::add_rule(const FlowRule* rule, std::span<const Conditions> states,
                         std::span<const PatternUse> patterns, Bounds& bounds, bool owns_queue) {
  const bool rate_is_overridden =
      bounds.is_always_bounded || std::ranges::any_of(patterns, always_gives_the_rate);
  for (const Conditions& keys : states) add_keys(keys, bounds, owns_queue, rate_is_overridden);
  for (const PatternUse& use : patterns) add_pattern(use, bounds);
  has_background_.push_back(
      std::ranges::any_of(states, [](const Conditions& keys) { return keys.background.on(); }));
  bounds.needs.needs_node = bounds.needs.needs_node || has_background_.back();
  bounds.is_limited = bounds.is_limited || bounds.widest.rate.limited() || bounds.stalls;
  const auto has_own = [&](std::string_view key) { return rule->may_set(key); };
  bounds.needs.reorders = bounds.needs.reorders ||
                          (!owns_queue && (has_own("delay") || has_own("jitter") || has_own("distribution") ||
                                           has_own("bypassed") || rule->has_pattern(Effect::delay)));
}

void WorstCase::add_keys(const Conditions& keys, Bounds& bounds, bool owns_queue, bool rate_is_overridden) {
  raise_to(delay_, keys.delay);
  raise_to(jitter_, keys.jitter);
  drifts_ = drifts_ || keys.jitter_drifts();
  distributions_.insert(keys.distribution.get());
  raise_to(timeout_, keys.reorder_timeout);
  const effects::Requirements requirements = effects::requirements_of(keys);
  raise_to(hold_, requirements.longest_hold);
  raise_to(holds_back_, requirements.holds_back);
  raise_to(has_meta_, requirements.keeps_meta);
  // A log or a recording needs a packet's position even if its drop or jitter is decided after its arrival.
  raise_to(keeps_meta_,
           (is_logged_ && requirements.drops_queued) || (is_recorded_ && keys.jitter > Duration::zero()));
  raise_to(bounds.needs.holds_back, requirements.holds_back);
  raise_to(bounds.needs.reorders, requirements.reorders);
  if (!owns_queue) return;
  raise_to(bounds.needs.has_slots, requirements.has_slots);
  raise_to(bounds.drops_queued, requirements.drops_queued);
  raise_to(bounds.needs.needs_node, requirements.has_many_queues);
  raise_to(bounds.needs.has_many_queues, requirements.has_many_queues);
  raise_to(bounds.needs.discipline_memory, requirements.queue_memory);
  const BitRate rate = keys.trace ? keys.trace->peak_rate : keys.nominal_rate();
  bounds.unlimited = bounds.unlimited || (!rate.limited() && !rate_is_overridden);
  raise_to(bounds.widest.rate, rate);
  raise_to(bounds.widest.burst, keys.burst);
  raise_to(bounds.widest.delay, keys.delay);
  raise_to(bounds.widest.return_delay, keys.return_delay);
  raise_to(bounds.widest.placed_round_trip, keys.placed_round_trip);
  bounds.widest.legs = keys.legs;
  bounds.widest.mtu = std::min(bounds.widest.mtu.value_or(ethernet_mtu), keys.mtu.value_or(ethernet_mtu));
  bounds.queues.push_back(default_queue_ == DefaultQueue::whole ? keys.given_queue()
                                                                : keys.given_queue().value_or(QueueSize{}));
  // Cells only add to a frame's cost, unless their overhead is negative.
  const std::int32_t overhead = keys.overhead - (keys.trace ? std::int32_t{Trace::free_bytes} : 0);
  bounds.charges.emplace_back(overhead, keys.cell.overhead < 0 ? keys.cell : effects::Cells{});
}

void WorstCase::add_pattern(const PatternUse& use, Bounds& bounds) {
  const std::uint64_t top = use.pattern->largest_value();
  const Effect effect = use.effect();
  if (effect == Effect::delay) raise_to(delay_, Duration(top));
  if (effect == Effect::jitter) raise_to(placed_jitter_, Duration(top / 2));
  drifts_ = drifts_ || use.drifts;
  if (effect == Effect::slot) raise_to(hold_, Duration(top));
  if (effect == Effect::reorder) note_reordering(use, bounds.needs);
  raise_to(holds_back_, effect == Effect::reorder);
  raise_to(bounds.needs.has_slots, effect == Effect::slot);
  const bool is_timing = effect == Effect::delay || effect == Effect::rate;
  raise_to(has_meta_, (is_timing && !use.modulates_link()) || effect == Effect::jitter ||
                          effect == Effect::reorder || effect == Effect::duplicate);
  raise_to(keeps_meta_, (is_logged_ && is_timing) || (is_recorded_ && effect == Effect::jitter));
  if (effect == Effect::queue) bounds.queues.emplace_back(QueueSize{QueueSize::Unit::packets, top});
  if (use.tracks_flows()) tables_ += pipeline::FlowTable::bytes_for(use.max_flows);
  if (effect != Effect::rate) return;
  bounds.unlimited = bounds.unlimited || (use.pattern->has_unlimited() && !bounds.is_always_bounded);
  bounds.stalls = bounds.stalls || use.pattern->least_value() == 0;
  raise_to(bounds.widest.rate, BitRate{top});
}

std::optional<std::uint64_t> WorstCase::frames_held(const Bounds& bounds, std::uint32_t length,
                                                    bool with_shared_delay) const {
  if (bounds.unlimited && longest_latency_ > Duration::zero()) return std::nullopt;
  const std::uint64_t passing = bounds.unlimited ? burst_size : 0;
  Conditions keys = bounds.widest;
  if (bounds.unlimited && !keys.rate.limited() && !bounds.stalls) return passing;
  std::uint64_t charged = unbounded;
  for (const auto& [overhead, cell] : bounds.charges)
    charged = std::min<std::uint64_t>(charged, FrameCost{overhead, 0, cell}.charge(length));
  std::uint64_t queued = 0;
  for (const std::optional<QueueSize>& given : bounds.queues) {
    keys.queue = given;
    const QueueSize size = keys.queue_at(keys.rate);
    raise_to(queued, std::min(size.unit == QueueSize::Unit::packets ? size.amount : size.amount / charged,
                              unbounded >> 24U));
    raise_to(queued, size.guaranteed_packets);
  }
  std::uint64_t delayed = (bytes_in(keys.rate, longest_latency_ + slack) + keys.burst) / charged + 1;
  if (bounds.is_always_bounded && !with_shared_delay) delayed = 0;
  // Up to one record in eight may be a dropped frame that still takes up chunk space. Slots add a second
  // queue.
  if (bounds.drops_queued) delayed += delayed / 8;
  return passing + (delayed + queued + 1) * (bounds.needs.has_slots ? 2 : 1);
}

std::optional<std::uint64_t> WorstCase::frames_held(std::uint32_t length) const {
  std::uint64_t frames = 0;
  for (const Bounds& bounds : queues_) {
    const std::optional<std::uint64_t> own = frames_held(bounds, length, false);
    if (!own) return std::nullopt;
    frames += *own;
  }
  return frames;
}

WorstCase::Preallocation WorstCase::preallocation() && {
  Preallocation all{0,
                    longest_latency_,
                    frames_held(shortest_frame).value_or(unbounded),
                    keeps_meta_,
                    std::vector<QueueNeeds>(queue_count_),
                    has_background_};
  for (const Bounds& bounds : queues_) {
    all.queues[bounds.rank] = bounds.needs;
    all.queues[bounds.rank].frames = frames_held(bounds, shortest_frame, true).value_or(unbounded);
  }
  std::erase_if(queues_, [](const Bounds& bounds) { return bounds.unlimited; });
  all.bounded_need = memory_need(longest_frame(ethernet_mtu)).value_or(0);
  return all;
}

std::optional<std::uint64_t> WorstCase::memory_need(std::uint32_t longest) const {
  const std::size_t meta_size = has_meta_ || keeps_meta_ ? sizeof(pipeline::PacketMeta) : 0;
  std::uint64_t chunks = 0;
  // Among lengths with the same number of records per chunk, the shortest gives the most frames.
  for (std::uint32_t length = shortest_frame, per_chunk = 0; length <= longest;
       length = (length + 7) / 8 * 8 + 1) {
    const auto fit = static_cast<std::uint32_t>(
        std::max<std::size_t>(ChunkPool::chunk_size / (pipeline::Record::size_with(length) + meta_size), 1));
    if (std::exchange(per_chunk, fit) == fit) continue;
    const std::optional<std::uint64_t> frames = frames_held(length);
    if (!frames) return std::nullopt;
    chunks = std::max(chunks, *frames / fit);
  }
  // A RecordLog's first and last chunks are partly empty, and a queue that drops from its head has two logs.
  const auto second_logs = static_cast<std::size_t>(std::ranges::count_if(queues_, &Bounds::drops_queued));
  return (chunks + 3 * (queue_count_ + second_logs)) * ChunkPool::chunk_size;
}

}  // namespace linksmith::inline link
