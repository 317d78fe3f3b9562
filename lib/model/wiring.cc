#include "model/wiring.h"

#include <map>

#include "link/memory_need.h"
#include "model/topology/targets.h"

namespace linksmith::inline model {
namespace {

bool has_queue_in_bdp(const DirectionSettings& settings) {
  const auto in_bdp = [](const Conditions& keys) {
    return keys.queue && keys.queue->unit == QueueSize::Unit::thousandths_of_bdp;
  };
  const auto sets_one = [&](const Change& change) { return change.sets("queue") && in_bdp(change.values); };
  return in_bdp(settings.shaping) ||
         std::ranges::any_of(settings.shaping.flows, sets_one, &FlowRule::change) ||
         std::ranges::any_of(settings.scheduled_events, sets_one, &ScheduledEvent::change);
}

// A delay change alters the RTT, so it is copied to the opposite direction, whose queue may depend on the
// BDP.
void follow_return_delay(const DirectionSettings& opposite, DirectionSettings& settings) {
  const bool is_in_bdp = has_queue_in_bdp(settings);
  for (const ScheduledEvent& scheduled : opposite.scheduled_events) {
    // A default queue tracks timed events only: tracking a trigger would force both directions onto one
    // worker.
    if (!scheduled.change.sets("delay") || scheduled.rule != 0 || (!is_in_bdp && !scheduled.at)) continue;
    ScheduledEvent& echo = settings.scheduled_events.emplace_back(scheduled);
    echo.change.values.return_delay = scheduled.change.values.delay;
    echo.change.keys = {return_delay_key};
    echo.rewind = false;
  }
}

// Whether a LAN's up leg may use up part of the down leg's delay or loss.
bool may_carry_over(const DirectionSettings& up_leg) {
  const Shaping& shaping = up_leg.shaping;
  bool is_end_to_end = false;
  Duration least_delay = shaping.delay;
  Duration most_jitter{};
  std::int64_t jitters_below = 1;
  const auto take = [&](const Conditions& keys, bool sets_delay) {
    is_end_to_end = is_end_to_end || keys.delay_is_end_to_end || keys.loss_is_end_to_end;
    if (sets_delay) least_delay = std::min(least_delay, keys.delay);
    most_jitter = std::max(most_jitter, keys.jitter);
    if (keys.distribution) jitters_below = 4;
  };
  take(shaping, true);
  for (const FlowRule& rule : shaping.flows) take(rule.change.values, rule.change.sets("delay"));
  for (const ScheduledEvent& scheduled : up_leg.scheduled_events)
    take(scheduled.change.values, scheduled.change.sets("delay"));
  for (const PatternUse* const use : shaping.all_patterns()) {
    is_end_to_end = is_end_to_end || use->end_to_end;
    if (use->effect() == Effect::delay) least_delay = {};
  }
  return is_end_to_end || jitters_below * most_jitter > least_delay;
}

void join_legs(const Topology& topology, std::vector<DirectionSettings>& all) {
  std::map<std::string_view, Duration> deferred_stays;  // by LAN, if its frames need a LegCarry
  for (DirectionSettings& settings : all) {
    if (!settings.is_up_leg()) continue;
    const WorstCase worst_case(settings);
    settings.defers_delay = worst_case.drifts();
    if (!settings.defers_delay && !may_carry_over(settings)) continue;
    Duration& stay = deferred_stays[topology.links[settings.index / 2].name];
    if (settings.defers_delay) stay = std::max(stay, worst_case.longest_latency());
  }
  for (DirectionSettings& settings : all) {
    const auto lan = deferred_stays.find(topology.links[settings.index / 2].name);
    settings.carries_over = lan != deferred_stays.end();
    if (settings.carries_over && !settings.is_up_leg()) settings.deferred_delay = lan->second;
  }
}

void wire_patterns(const Targets& targets, const LinkDirection& direction, std::uint32_t index,
                   std::vector<DirectionSettings>& all) {
  const Shaping& shaping = direction.shaping();
  std::vector<ClockStarter>& starters = all[index ^ 1U].starters;
  if (shaping.trace_start == ClockStart::link) starters.push_back({{index, 0}, {}});
  const std::vector<std::uint16_t> parents = shaping.parents();
  PatternId id{index, 0};
  const auto wire = [&](const PatternUse& use, std::size_t rule) {
    ++id.number;
    for (const Action& action : use.actions) {
      for (const Target& target : targets.of(action, direction))
        all[target.direction].scheduled_events.push_back(
            {id, action.value, target.change, {}, false, target.rule});
    }
    if (use.start != ClockStart::link) return;
    ClockStarter& starter = starters.emplace_back(ClockStarter{id, {}, use.count == Counting::tcp_data});
    if (use.match) starter.filters.push_back(*use.match);
    for (; rule != 0; rule = parents[rule - 1]) {
      if (const std::optional<Filter>& filter = shaping.flows[rule - 1].match)
        starter.filters.push_back(*filter);
    }
  };
  for (const PatternUse& use : shaping.patterns) wire(use, 0);
  for (std::size_t i = 0; i < shaping.flows.size(); ++i) {
    for (const PatternUse& use : shaping.flows[i].patterns) wire(use, i + 1);
  }
}

void wire_event(const Targets& targets, const ScheduledChange& event, std::vector<DirectionSettings>& all) {
  if (event.action.link.empty()) {
    for (DirectionSettings& settings : all)
      settings.scheduled_events.push_back(
          {{}, {}, event.action.change, event.at, event.rewind, 0, event.every});
    return;
  }
  for (const Target& target : targets.of(event.action))
    all[target.direction].scheduled_events.push_back(
        {{}, {}, target.change, event.at, event.rewind, target.rule, event.every});
}

}  // namespace

std::vector<DirectionSettings> settings_for(const Topology& topology, std::span<const Taps> taps) {
  const std::vector<LinkDirection> directions = topology.directions();
  std::vector<DirectionSettings> all(directions.size());
  const Targets targets(topology);
  for (std::uint32_t index = 0; index < all.size(); ++index) {
    const LinkDirection& direction = directions[index];
    DirectionSettings& settings = all[index];
    settings.shaping = direction.shaping();
    static_cast<Conditions&>(settings.shaping) = direction.keys();
    settings.draws = DrawStream(
        settings.shaping.recorded_seed.value_or(settings.shaping.seed.value_or(topology.seed.value_or(0))),
        {direction.link().id(), side_names[direction.side()]});
    settings.index = index;
    settings.is_tagged = direction.link().vlans[1 - direction.side()].has_value();
    const std::vector<Duration> round_trips = direction.placed_round_trips();
    for (std::size_t number = 1; number < round_trips.size(); ++number) {
      FlowRule& rule = settings.shaping.flows[number - 1];
      if (!rule.has_own_queue() || rule.bypass) continue;
      rule.change.values.placed_round_trip = round_trips[number];
      rule.change.keys.push_back(placed_round_trip_key);
    }
    if (!taps.empty()) settings.taps = taps[index];
    wire_patterns(targets, direction, index, all);
  }
  for (const ScheduledChange& event : topology.events) wire_event(targets, event, all);
  for (std::uint32_t index = 0; index < all.size(); ++index) follow_return_delay(all[index ^ 1U], all[index]);
  join_legs(topology, all);
  return all;
}

}  // namespace linksmith::inline model
