#include "runtime/control/live_links.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "core/machine.h"
#include "core/units.h"
#include "model/topology/lint.h"
#include "model/topology/rule_list.h"
#include "model/topology/targets.h"
#include "model/topology/trunks.h"
#include "model/wiring.h"
#include "model/yaml_format/writers.h"
#include "runtime/lab/paths.h"

namespace linksmith::inline control {
namespace {

// A fingerprint of the triggers and scheduled events that act on a direction.
std::string wiring_of(const DirectionSettings& settings) {
  std::string text;
  for (const ScheduledEvent& scheduled : settings.scheduled_events) {
    for (const std::uint64_t number :
         {std::uint64_t{scheduled.trigger.direction}, std::uint64_t{scheduled.trigger.number},
          scheduled.value.value_or(unbounded),
          static_cast<std::uint64_t>(scheduled.at.value_or(Duration(-1)).count()),
          static_cast<std::uint64_t>(scheduled.rewind), std::uint64_t{scheduled.rule},
          static_cast<std::uint64_t>(scheduled.every.count()),
          static_cast<std::uint64_t>(scheduled.change.values.return_delay.count())})
      text += std::to_string(number) + ' ';
    text += fingerprint_of(scheduled.change);
  }
  return text;
}

bool may_hold_more(const DirectionSettings& before, const DirectionSettings& after) {
  const Capacity was(before);
  const Capacity is(after);
  return is.rate > was.rate || is.delay > was.delay || is.queue_bytes > was.queue_bytes;
}

// What a new direction starts as: down, and without effects or events.
DirectionSettings place_for(const DirectionSettings& added, std::uint32_t mtu) {
  DirectionSettings place{
      .draws = added.draws, .index = added.index, .taps = added.taps, .is_tagged = added.is_tagged};
  place.shaping.mtu = mtu;
  place.shaping.down = true;
  return place;
}

std::vector<std::string> new_advice(const LinkDirection& before, const LinkDirection& after) {
  std::vector<std::string> advice = lint_warnings(after);
  const std::vector<std::string> known = lint_warnings(before);
  std::erase_if(advice, [&](const std::string& line) { return std::ranges::count(known, line) != 0; });
  return advice;
}

}  // namespace

LiveLinks::LiveLinks(Topology topology, std::vector<Taps> taps, Emulator& emulator, Lab* lab)
    : topology_(std::move(topology)),
      taps_(std::move(taps)),
      settings_(emulator.port_plan().settings(topology_, taps_)),
      emulator_(emulator),
      lab_(lab),
      began_(machine_time()) {}

void LiveLinks::begin() {
  const std::scoped_lock lock(mutex_);
  began_ = emulator_.worker_set().begin();
  begun_ = true;
}

// Triggers and events change keys on the workers, so the copies here go stale.
Duration LiveLinks::catch_up() {
  std::vector<std::pair<std::uint32_t, Conditions>> changing;
  for (const DirectionSettings& settings : settings_) {
    if (!settings.scheduled_events.empty()) changing.emplace_back(settings.index, Conditions{});
  }
  std::map<std::uint32_t, std::vector<std::pair<std::string, Change>>> of_rules;
  Duration elapsed(-1);
  WorkerSet& worker_set = emulator_.worker_set();
  caught_up_at_.resize(worker_set.size());
  for (std::uint32_t number = 0; number < worker_set.size(); ++number) {
    worker_set.run_on(number, [&](Time now) {
      // Use the first worker's time, the earliest, so that an event is past only if all have seen it.
      if (begun_ && number == 0) elapsed = now - began();
      caught_up_at_[number] = now;
      for (auto& [index, keys] : changing) {
        if (worker_set.number_of(index) != number) continue;
        keys = worker_set[number].conditions(index, now);
        if (!settings_[index].shaping.flows.empty()) of_rules[index] = worker_set[number].rule_changes(index);
      }
    });
  }
  for (const auto& [index, changes] : of_rules) {
    Shaping& shaping = topology_.shaping_at(index);
    for (const auto& [name, change] : changes) shaping.flows[find_rule(shaping, name) - 1].change.add(change);
  }
  for (auto& [index, keys] : changing) {
    static_cast<Conditions&>(settings_[index].shaping) = keys;
    if (!topology_.shaping_at(index).mtu && keys.mtu == emulator_.port_plan().usual_mtu(index))
      keys.mtu = std::nullopt;
    static_cast<Conditions&>(topology_.shaping_at(index)) = keys;
  }
  return elapsed;
}

std::vector<Conditions> LiveLinks::keys() {
  catch_up();
  std::vector<Conditions> all;
  all.reserve(settings_.size());
  for (const LinkDirection& direction : topology_.directions()) all.push_back(direction.keys());
  return all;
}

Topology LiveLinks::saved() {
  const std::scoped_lock lock(mutex_);
  const Duration now = catch_up();
  return without_past_events(without_removed_links(topology_), now);
}

void LiveLinks::refuse_if_journalled(bool replaces_patterns) const {
  if (taps_.empty()) return;
  if (taps_[0].decisions != nullptr)
    throw RunError(
        "the run is being recorded, and a recording could not repeat this change; schedule it under "
        "'events'");
  if (taps_[0].log != nullptr && replaces_patterns)
    throw RunError(
        "links, patterns and flow rules cannot be added or replaced while --packet-log names them");
}

LiveLinks::Outcome LiveLinks::set(const std::string& link, Action::Sides sides,
                                  const std::vector<LinkFlag>& keys, const std::filesystem::path& directory) {
  const std::scoped_lock lock(mutex_);
  catch_up();
  return commit(revise_by_flags(topology_, link, sides, keys, directory));
}

LiveLinks::Outcome LiveLinks::add(const std::string& name, Action::Sides sides,
                                  const std::vector<LinkFlag>& keys, const std::optional<std::string>& before,
                                  const std::filesystem::path& directory) {
  const std::scoped_lock lock(mutex_);
  catch_up();
  return commit(revise_by_adding(topology_, name, sides, keys, before, directory));
}

LiveLinks::Outcome LiveLinks::add_link(const std::string& name, LinkWiring wiring, Action::Sides sides,
                                       const std::vector<LinkFlag>& keys,
                                       const std::filesystem::path& directory) {
  const std::scoped_lock lock(mutex_);
  catch_up();
  return commit(revise_by_adding_link(topology_, name, std::move(wiring), sides, keys, directory));
}

LiveLinks::Outcome LiveLinks::remove(const std::string& names, Action::Sides sides) {
  const std::scoped_lock lock(mutex_);
  catch_up();
  return commit(revise_by_removing(topology_, names, sides));
}

Selection LiveLinks::select(const std::string& names, Action::Sides sides, bool crosses_once) {
  const std::scoped_lock lock(mutex_);
  Selection selection;
  const Targets targets(topology_);
  // A port stands for its links.
  for (std::uint32_t index = 0,
                     end = targets.has(names, sides) ? 0 : static_cast<std::uint32_t>(settings_.size());
       index < end; ++index) {
    if (names.empty() || topology_.links[index / 2].is_removed || device_at(topology_, index) != names)
      continue;
    for (const std::uint32_t way : {0U, 1U}) {
      if (sides == Action::Sides::both || sides == static_cast<Action::Sides>(way)) selection[index ^ way];
    }
  }
  if (!selection.empty()) return selection;
  std::set<std::uint32_t> whole;
  for (const auto [direction, rule, whole_lan] : targets.select(names, sides)) {
    if (whole_lan && crosses_once && direction % 2 != 0) continue;
    rule == 0 ? void(whole.insert(direction))
              : selection[direction].push_back(topology_.shaping_at(direction).flows[rule - 1U].name);
  }
  for (const std::uint32_t direction : whole) selection[direction].clear();
  return selection;
}

LiveLinks::Outcome LiveLinks::reload(Topology file) {
  const std::scoped_lock lock(mutex_);
  const Duration now = catch_up();
  return commit(revise_by_file(topology_, std::move(file), now), began() + now);
}

LiveLinks::Outcome LiveLinks::rewind(const std::optional<std::string>& link, Action::Sides sides) {
  const std::scoped_lock lock(mutex_);
  refuse_if_journalled(false);
  std::vector<std::uint32_t> directions(settings_.size());
  std::iota(directions.begin(), directions.end(), 0U);
  if (link) directions = Targets(topology_).select_directions(*link, sides, "a rewind");
  if (sides != Action::Sides::both)
    std::erase_if(directions,
                  [&](std::uint32_t index) { return static_cast<Action::Sides>(index % 2) != sides; });
  std::vector<Time> times(settings_.size());
  WorkerSet& worker_set = emulator_.worker_set();
  worker_set.change([&](std::uint32_t number, Time now) {
    for (const std::uint32_t index : directions) {
      if (worker_set.runs(number, index)) worker_set[number].rewind(index, now);
      if (worker_set.number_of(index) == number) times[index] = now;
    }
  });
  for (const std::uint32_t index : directions) history_.note({times[index], index, "rewind"});
  catch_up();
  return {topology_, directions, {}};
}

// A capture of all links takes in the new ones too.
std::vector<Taps> LiveLinks::taps_for(const Topology& next) const {
  std::vector<Taps> taps = taps_;
  const auto is_like_first = [&](const Taps& each) {
    return each.sent == taps[0].sent && each.taken_in == taps[0].taken_in;
  };
  if (!taps.empty())
    taps.resize(2 * next.links.size(), std::ranges::all_of(taps, is_like_first) ? taps_[0] : Taps{});
  return taps;
}

bool LiveLinks::has_link_of(std::uint32_t direction) const noexcept {
  return direction / 2 < topology_.links.size() && !topology_.links[direction / 2].is_removed;
}

LiveLinks::Outcome LiveLinks::commit(TopologyRevision revision, Time scheduled_until) {
  const bool grows = revision.topology.links.size() > topology_.links.size();
  Emulator::Plans plans = emulator_.plan_for(revision.topology);
  std::vector<Taps> taps = taps_for(revision.topology);
  std::vector<DirectionSettings> settings = plans.ports.settings(revision.topology, taps);
  std::vector<DirectionSettings> with_places = grows ? settings_ : std::vector<DirectionSettings>();
  for (const DirectionSettings& added : std::span(settings).subspan(settings_.size()))
    with_places.push_back(place_for(added, plans.ports.usual_mtu(added.index)));
  const std::vector<DirectionSettings>& earlier = grows ? with_places : settings_;
  Outcome outcome{{}, {}, std::move(revision.notes), revision.named_rules};
  std::vector<Revision> revisions;
  bool holds_more = false;
  for (const DirectionSettings& next : settings) {
    const std::uint32_t index = next.index;
    const DirectionSettings& before = earlier[index];
    const bool follows_opposite =
        revision.new_patterns.contains(index ^ 1U) && !(before.starters.empty() && next.starters.empty());
    Revision own{{},
                 revision.changes[index],
                 revision.new_patterns.contains(index) || revision.named_rules.contains(index) ||
                     follows_opposite || next.carries_over != before.carries_over ||
                     next.defers_delay != before.defers_delay,
                 scheduled_until,
                 caught_up_at_[plans.workers.worker_of(index)]};
    if (!own.rewires && (revision.rewires || !own.change.keys.empty()))
      own.rewires = wiring_of(before) != wiring_of(next);
    const bool comes_or_goes = has_link_of(index) == revision.topology.links[index / 2].is_removed;
    if (!own.change.keys.empty() || own.rewires || comes_or_goes ||
        before.shaping.trunk != next.shaping.trunk) {
      if (comes_or_goes || has_link_of(index)) outcome.directions.push_back(index);
    } else if (before.shaping.return_delay == next.shaping.return_delay &&
               before.shaping.placed_round_trip == next.shaping.placed_round_trip &&
               before.deferred_delay == next.deferred_delay) {
      continue;
    }
    own.settings = next;
    own.change.values = next.shaping;
    own.change.keys.insert(own.change.keys.end(), {return_delay_key, placed_round_trip_key});
    holds_more = holds_more || may_hold_more(before, next);
    revisions.push_back(std::move(own));
  }
  if (!revisions.empty()) refuse_if_journalled(grows || !revision.new_patterns.empty());

  plans.workers.require_fit(revision.topology, settings);

  WorkerSet& worker_set = emulator_.worker_set();
  const std::vector<std::uint64_t> memory =
      emulator_.resources().make_room(revision.topology, plans.workers, earlier, revisions, worker_set);
  if (lab_ != nullptr && holds_more) lab_->grow_tcp_buffers(revision.topology, settings);
  if (grows) emulator_.add_links(std::move(plans), revision.topology, std::move(with_places));
  std::map<std::uint32_t, std::vector<PatternUse>> patterns;
  for (const std::uint32_t index : revision.new_patterns) {
    if (emulator_.probe_injector(index) != nullptr) patterns[index] = settings[index].shaping.patterns;
  }
  const std::vector<Time> times = apply(revision.topology, revisions, memory, patterns);

  std::set<std::string> said;
  for (const std::uint32_t index : outcome.directions) {
    const LinkDirection after(revision.topology.links[index / 2], index % 2);
    for (std::string& line : has_link_of(index) ? new_advice({topology_.links[index / 2], index % 2}, after)
                                                : lint_warnings(after)) {
      if (!after.link().is_removed && said.insert(line).second) outcome.warnings.push_back(std::move(line));
    }
    const TrunkRate& trunk = after.shaping().trunk;
    history_.note({times[worker_set.number_of(index)], index,
                   after.link().is_removed
                       ? "removed"
                       : shaping_as_yaml(after.shaping()) +
                             (trunk.on() ? " on a trunk of " + to_text(trunk.rate) : "")});
  }
  for (const std::uint32_t index : revision.new_patterns)
    patterns_replaced_[index] = times[worker_set.number_of(index)];
  taps_ = std::move(taps);
  settings_ = std::move(settings);
  outcome.topology = topology_ = std::move(revision.topology);
  return outcome;
}

std::vector<Time> LiveLinks::apply(const Topology& next, std::span<const Revision> revisions,
                                   std::span<const std::uint64_t> memory,
                                   std::map<std::uint32_t, std::vector<PatternUse>>& patterns) {
  WorkerSet& worker_set = emulator_.worker_set();
  std::vector<std::vector<Revision>> own(worker_set.size());
  for (const Revision& revision : revisions) {
    for (const std::uint32_t number : worker_set.numbers_of(revision.settings.index))
      own[number].push_back(revision);
  }
  // Do everything that can fail, for every worker, before changing any worker.
  std::vector<std::unique_ptr<PreparedRevisions>> prepared(worker_set.size());
  for (std::uint32_t number = 0; number < worker_set.size(); ++number)
    prepared[number] = worker_set[number].prepare(own[number]);
  std::vector<Time> times(worker_set.size());
  worker_set.change([&](std::uint32_t number, Time now) {
    emulator_.resources().grow_to(number, memory[number]);
    for (auto& [index, uses] : patterns) {
      if (worker_set.number_of(index) == number) emulator_.probe_injector(index)->swap_patterns(index, uses);
    }
    worker_set[number].revise(*prepared[number], times[number] = now);
    for (const Revision& revision : own[number]) {
      const std::uint32_t index = revision.settings.index;
      const bool is_removed = next.links[index / 2].is_removed;
      if (is_removed != has_link_of(index)) continue;
      if (!is_removed) worker_set[number].rewind(index, now);
      if (worker_set.number_of(index) != number) continue;
      emulator_.set_receiving(next, index, !is_removed);
      if (ProbeInjector* const probes = emulator_.probe_injector(index)) probes->turn(index, !is_removed);
    }
  });
  return times;
}

void LiveLinks::add_history(RunResult& result) const {
  result.first_changes = history_.first();
  result.change_count = history_.count();
  std::erase_if(result.directions, [&, all = result.directions](const DirectionResult& direction) {
    return topology_.links[direction.index / 2].is_removed &&
           direction.accounts.received + all[direction.index ^ 1U].accounts.received == 0;
  });
  for (DirectionResult& direction : result.directions)
    direction.name.link = topology_.links[direction.index / 2].name;
  // Omit the firings of triggers that were replaced, since their names are no longer known.
  std::erase_if(result.first_firings, [&](const Firing& firing) {
    const auto replaced = patterns_replaced_.find(firing.trigger.direction);
    return replaced != patterns_replaced_.end() &&
           (firing.time < replaced->second ||
            firing.trigger.number > topology_.shaping_at(replaced->first).all_patterns().size());
  });
}

}  // namespace linksmith::inline control
