#include "model/topology_revision.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/topology/keys.h"
#include "model/topology/layout.h"
#include "model/topology/rule_list.h"
#include "model/topology/schedule.h"
#include "model/topology/targets.h"
#include "model/topology/trunks.h"
#include "model/yaml_format/writers.h"

namespace linksmith::inline model {
namespace {

// Includes the hash of any file that the key names, because the file may have been rewritten.
std::string fingerprint_of(const effects::Descriptor& key, const Conditions& values) {
  const auto digest = [](const auto& table) { return table && table->source ? table->source->sha256 : ""; };
  return key.value.write(values) + (key.name == "trace" && values.trace ? values.trace->source.sha256
                                    : key.name == "distribution"        ? digest(values.distribution)
                                    : key.name == "slot"                ? digest(values.slot.distribution)
                                                                        : "");
}

// Covers the seed, patterns and rules, but not the direction's own keys.
std::string fingerprint_of(Shaping shaping, std::uint64_t seed) {
  static_cast<Conditions&>(shaping) = {};
  std::string text = fmt::format("{} {}", shaping.seed.value_or(seed), shaping_as_yaml(shaping));
  for (const PatternUse* const use : shaping.all_patterns()) {
    for (const InputDigest& file : use->files) text += file.sha256;
  }
  for (const FlowRule& rule : shaping.flows) text += fingerprint_of(rule.change);
  return text;
}

std::string fingerprint_of(const PatternUse& use) {
  Shaping only;
  only.patterns = {use};
  // An inline pattern's name contains its list index, which must not affect the comparison.
  only.patterns[0].name.clear();
  only.patterns[0].actions.clear();
  return fingerprint_of(only, use.drawn_with);
}

// Makes each pattern that equals one in `before` share that Pattern object, so that it does not restart.
void reuse_unchanged_patterns(std::vector<PatternUse>& patterns, const std::vector<PatternUse>& before) {
  std::multimap<std::string, const PatternUse*> known;
  for (const PatternUse& use : before) known.emplace(fingerprint_of(use), &use);
  for (PatternUse& use : patterns) {
    if (const auto alike = known.extract(fingerprint_of(use))) use.pattern = alike.mapped()->pattern;
  }
}

[[noreturn]] void refuse_reload(const Place& place, std::string_view what) {
  throw InputError(place, fmt::format("{}; a running network takes changes to its links' keys, its VLAN "
                                      "links, its trunks' rates, its events and its seed, and must be "
                                      "started again for others. Nothing was changed",
                                      what));
}

// Returns the YAML of the partial topology that `fill` builds, without its shaping, for comparison.
template <class Fill>
std::string skeleton_of(Fill fill) {
  Topology part;
  fill(part);
  for (Link& link : part.links) link.directions = {};
  return topology_as_yaml(part);
}

bool has_vlans(const Link& link) { return link.vlans[0] && link.vlans[1]; }

// Gives `current` a place for each link that is new in the file, and returns whether there was any. A VLAN
// link with other VLANs, ports or nodes counts as new.
bool make_places(Topology& current, const Topology& file) {
  std::map<std::string, std::size_t> known;
  for (std::size_t index = 0; index < current.links.size(); ++index)
    known.emplace(current.links[index].id(), index);
  bool has_new = false;
  for (const Link& link : file.links) {
    const auto same = known.find(link.id());
    if (same == known.end() && !has_vlans(link)) continue;
    const Link* const running = same != known.end() ? &current.links[same->second] : nullptr;
    if (running != nullptr && !running->is_removed &&
        (!has_vlans(link) || !has_vlans(*running) || is_wired_alike(link, *running)))
      continue;
    has_new = current.links[make_place(current, link)].is_removed || has_new;
  }
  return has_new;
}

// The lab's addresses were chosen when it was built, and names in filters must go on standing for them.
void require_same_addresses(const Topology& current, const Topology& file) {
  const auto inside = [](const Topology& topology) {
    const Layout layout = lay_out(topology);
    std::map<std::pair<std::string, std::string>, std::vector<std::string>> addresses;
    for (const Attachment& each : layout.attachments) {
      if (!topology.links[each.direction / 2].ports[each.direction % 2])
        addresses[{layout.hosts[each.node].name, layout.networks[each.network].name}] = each.address_texts();
    }
    return addresses;
  };
  if (inside(current) != inside(file))
    refuse_reload({file.source->path.string()},
                  "without a 'subnet' for each of the lab's links, its nodes would get other addresses");
}

// Reorders the file's links to match the running topology, and adds the remains of those that are gone.
// Throws if a link was rewired.
void match_links(const Topology& current, Topology& file) {
  std::map<std::string, Link> by_id;
  for (Link& link : std::exchange(file.links, {})) by_id.emplace(link.id(), std::move(link));
  for (const Link& link : current.links) {
    auto found = by_id.extract(link.id());
    if (!found && !has_vlans(link))
      refuse_reload({file.source->path.string()}, fmt::format("'{}' is gone from the file", link.id()));
    const Link& next = file.links.emplace_back(found ? std::move(found.mapped()) : remains_of(link));
    if (next.is_removed) {
      const auto [first, end] = current.subnets.equal_range(link.name);
      file.subnets.insert(first, end);
    }
    if (link.is_removed || next.is_removed) continue;
    const auto wiring = [](const Topology& topology, const Link& one) {
      return skeleton_of([&](Topology& part) {
        part.links = {one};
        const auto [first, end] = topology.subnets.equal_range(one.name);
        part.subnets.insert(first, end);
      });
    };
    if (wiring(current, link) == wiring(file, next)) continue;
    const std::string_view what = link.nodes != next.nodes                     ? "other nodes"
                                  : link.vlans != next.vlans                   ? "other VLANs"
                                  : link.costs != next.costs                   ? "other costs"
                                  : link.workers != next.workers               ? "other workers"
                                  : link.queues != next.queues                 ? "another number of queues"
                                  : link.passes_carrier != next.passes_carrier ? "another pass_carrier"
                                                                               : "other ports or subnets";
    refuse_reload(next.place, fmt::format("'{}' has {}", link.id(), what));
  }
  if (!by_id.empty())
    refuse_reload(by_id.begin()->second.place, fmt::format("'{}' is new", by_id.begin()->first));
}

void require_same_globals(const Topology& current, const Topology& file) {
  const auto require_same = [&](std::string_view what, auto copy) {
    if (skeleton_of([&](Topology& part) { copy(part, current); }) !=
        skeleton_of([&](Topology& part) { copy(part, file); }))
      refuse_reload({file.source->path.string()}, fmt::format("it differs in {}", what));
  };
  require_same("'nodes'", [](Topology& to, const Topology& from) { to.node_settings = from.node_settings; });
  require_same("'traffic' or its events",
               [](Topology& to, const Topology& from) { to.traffic = from.traffic; });
  require_same("'memory', 'cores', 'workers', 'queues' or 'eal'",
               [](Topology& to, const Topology& from) { to.dataplane = from.dataplane; });
  require_same("'routing' or 'ipv6'", [](Topology& to, const Topology& from) {
    std::tie(to.routing, to.ipv6) = std::pair(from.routing, from.ipv6);
  });
}

}  // namespace

std::string fingerprint_of(const Change& change) {
  std::string text;
  for (const effects::Descriptor& key : effects::all()) {
    if (change.sets(key.name)) text += fmt::format("{} {}\n", key.name, fingerprint_of(key, change.values));
  }
  return text;
}

void update_patterns(TopologyRevision& revision, const Topology& current,
                     const RestartedPatterns& restarted) {
  Topology& topology = revision.topology;
  if (!revision.new_patterns.empty()) topology.use_seed(*topology.seed);
  const bool has_new_seed = current.seed != topology.seed;
  const Targets targets(topology);
  for (std::uint32_t index = 0; index < revision.changes.size(); ++index) {
    Shaping& shaping = topology.shaping_at(index);
    const Shaping& before = current.shaping_at(index);
    const bool may_differ = revision.new_patterns.contains(index);
    const auto keep = [&](std::vector<PatternUse>& patterns, const std::vector<PatternUse>& earlier,
                          const std::string& name) {
      if (!may_differ) patterns = earlier;
      if (may_differ && !has_new_seed && !restarted.contains({index, name}))
        reuse_unchanged_patterns(patterns, earlier);
    };
    keep(shaping.patterns, before.patterns, "");
    for (std::size_t i = 0; i < shaping.flows.size(); ++i) {
      FlowRule& rule = shaping.flows[i];
      const std::size_t same = may_differ ? find_rule(before, rule.name) : i + 1;
      if (same == 0) continue;
      const FlowRule& earlier = before.flows[same - 1];
      keep(rule.patterns, earlier.patterns, rule.name);
      // An unchanged trace must remain the same object, or it would restart.
      const std::shared_ptr<const Trace>& trace = earlier.change.values.trace;
      if (!revision.named_rules.contains(index) && trace && rule.change.values.trace &&
          trace->source.sha256 == rule.change.values.trace->source.sha256)
        rule.change.values.trace = trace;
    }
    for (const PatternUse* const use : shaping.all_patterns()) {
      for (const Action& action : use->actions) targets.of(action, {topology.links[index / 2], index % 2});
    }
  }
  note_scheduled_keys(topology);
}

void note_differences(TopologyRevision& revision, const Topology& current, std::uint32_t index) {
  const Shaping& before = current.shaping_at(index);
  Shaping& after = revision.topology.shaping_at(index);
  Change& change = revision.changes[index];
  change.values = after;
  for (const effects::Descriptor& key : effects::all()) {
    if (fingerprint_of(key, before) != fingerprint_of(key, after)) change.keys.push_back(key.key());
  }
  // An unchanged trace must remain the same object, or it would restart.
  static_cast<Conditions&>(after) = before;
  change.apply_to(after);
  if (fingerprint_of(before, *current.seed) != fingerprint_of(after, *revision.topology.seed))
    revision.new_patterns.insert(index);
}

TopologyRevision revise_by_file(const Topology& current, Topology file, Duration elapsed) {
  Topology before = current;
  const bool has_new_links = make_places(before, file);
  const bool has_other_links = has_new_links || before.links.size() != file.links.size();
  const Topology as_written = has_other_links ? file : Topology();
  match_links(before, file);
  require_same_globals(before, file);
  if (has_other_links) require_same_addresses(current, as_written);
  apply_events(file, file.events, Targets(file), Duration(-1), elapsed);
  TopologyRevision revision{std::move(file)};
  revision.rewires = true;
  for (std::uint32_t index = 0; index < revision.changes.size(); ++index)
    note_differences(revision, before, index);
  join_trunks(revision.topology);
  update_patterns(revision, before, {});
  return revision;
}

Topology without_past_events(Topology topology, Duration elapsed) {
  const auto is_past = [&](const auto& event) { return event.at <= elapsed; };
  // Whole milliseconds are easier to read and to edit.
  const Duration shift = std::chrono::floor<std::chrono::milliseconds>(std::max(elapsed, Duration::zero()));
  for (ScheduledChange& event : topology.events) {
    if (is_past(event)) event.at = *event.latest_by(elapsed) + event.every;
  }
  std::erase_if(topology.events, is_past);
  std::ranges::stable_sort(topology.events, {}, &ScheduledChange::at);
  for (ScheduledChange& event : topology.events) event.at -= shift;
  for (TrafficSource& source : topology.traffic) {
    for (const TrafficSource::Step& step : source.steps) {
      if (is_past(step)) source.take(step);
    }
    std::erase_if(source.steps, is_past);
    for (TrafficSource::Step& step : source.steps) step.at -= shift;
  }
  return topology;
}

}  // namespace linksmith::inline model
