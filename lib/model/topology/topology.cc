#include "model/topology/topology.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/draw.h"
#include "core/spelling.h"
#include "link/pattern/cursor.h"
#include "model/pattern_files/recipe_reader.h"

namespace linksmith::inline topology {
namespace {

// Each pattern gets its own seed; otherwise two identical recipes would hit the same positions.
void draw_patterns(std::vector<PatternUse>& patterns, DrawStream draws, const Place& place) {
  std::map<Effect, std::uint64_t> drawn;
  for (PatternUse& use : patterns) {
    if (!is_drawn(use.recipe) || use.recipe.contains("seed")) continue;
    use.drawn_with =
        draws.named("pattern").named(name_of(use.effect(), effect_names)).at(++drawn[use.effect()]) >> 32U;
    use.pattern = std::make_shared<const Pattern>(make_pattern(use.recipe, use.drawn_with, place));
  }
}

// The p95 of a pattern's delays, so that one spike does not size a queue.
Duration p95_delay(const PatternUse& use) {
  std::array<std::uint64_t, 100> levels{};
  PatternCursor cursor(*use.pattern, PatternEnd::stop);
  for (std::size_t i = 0; i < levels.size(); ++i) {
    const std::uint64_t level =
        cursor.level_at(1 + static_cast<std::uint64_t>(Uint128{use.pattern->header().length} * (2 * i + 1) /
                                                       levels.size() / 2));
    levels[i] = level == own_value ? 0 : level;
  }
  std::ranges::sort(levels);
  const bool holds_last = use.end == PatternEnd::hold && use.pattern->last_value() != own_value;
  return Duration(std::max(levels[94], holds_last ? use.pattern->last_value() : 0));
}

struct PlacedDelay {
  std::optional<Duration> longest{};  // of those that rules and patterns give; nullopt if they give none
  bool replaces_link = false;
};

// For the direction and then each rule. One that has a queue gets the longest delay of those that share it.
std::vector<PlacedDelay> placed_delays(const Shaping& shaping) {
  const auto with_patterns = [](PlacedDelay delay, const std::vector<PatternUse>& patterns) {
    for (const PatternUse& use : patterns) {
      if (use.effect() == Effect::delay)
        delay.longest = std::max(delay.longest, std::optional(p95_delay(use) / (use.end_to_end ? 2 : 1)));
    }
    return delay;
  };
  std::vector<PlacedDelay> all{with_patterns({}, shaping.patterns)};
  const std::vector<std::uint16_t> parents = shaping.parents();
  for (const FlowRule& rule : shaping.flows) {
    all.push_back(with_patterns(rule.change.sets("delay") ? PlacedDelay{rule.change.values.delay, true}
                                                          : all[parents[all.size() - 1]],
                                rule.patterns));
  }
  for (std::size_t i = parents.size(); i-- != 0;) {
    std::optional<Duration>& shared = all[parents[i]].longest;
    if (!shaping.flows[i].has_own_queue()) shared = std::max(shared, all[i + 1].longest);
  }
  return all;
}

}  // namespace

std::vector<Duration> LinkDirection::placed_round_trips() const {
  const Shaping& back = link_->directions[1 - side_];
  const std::vector<PlacedDelay> outward = placed_delays(shaping());
  const std::vector<PlacedDelay> homeward = placed_delays(back);
  std::map<std::string_view, std::size_t> twins;
  for (std::size_t i = 0; i < back.flows.size(); ++i) twins.emplace(back.flows[i].name, i + 1);
  const auto longest = [](const Shaping& leg, const PlacedDelay& placed) {
    return std::max(placed.longest.value_or(Duration()), placed.replaces_link ? Duration() : leg.delay);
  };
  std::vector<Duration> all;
  for (const PlacedDelay& out : outward) {
    const PlacedDelay& home = homeward[all.empty() ? 0 : twins[shaping().flows[all.size() - 1].name]];
    const Duration there = longest(shaping(), out);
    const Duration again = longest(back, home);
    // A LAN's delay patterns are only on its up legs, and a round trip crosses four legs.
    const bool is_one_sided = link_->in_lan && out.longest.has_value() != home.longest.has_value();
    all.push_back(!out.longest && !home.longest ? Duration()
                  : is_one_sided                ? 4 * std::max(there, again)
                                                : (link_->in_lan ? 2 : 1) * (there + again));
  }
  return all;
}

Conditions LinkDirection::keys() const {
  Conditions keys = shaping();
  keys.return_delay = link_->directions[1 - side_].delay;
  keys.placed_round_trip = placed_round_trips().front();
  keys.legs = link_->in_lan ? 2 : 1;
  return keys;
}

std::vector<LinkDirection> Topology::directions() const {
  std::vector<LinkDirection> all;
  for (const Link& link : links) {
    all.emplace_back(link, 0);
    all.emplace_back(link, 1);
  }
  return all;
}

std::vector<std::string> Topology::nodes() const {
  std::vector<std::string> names;
  std::set<std::string_view> seen;
  for (const Link& link : links) {
    for (const std::string& node : std::span(link.nodes).first(link.node_count())) {
      if (seen.insert(node).second) names.push_back(node);
    }
  }
  for (const Node& node : node_settings) {
    if (node.alone && seen.insert(node.name).second) names.push_back(node.name);
  }
  return names;
}

std::vector<InputDigest> Topology::inputs() const {
  std::vector<InputDigest> files;
  if (source) files.push_back(*source);
  std::set<std::filesystem::path> seen;
  const auto add = [&](const InputDigest& file) {
    if (seen.insert(file.path).second) files.push_back(file);
  };
  const auto add_files_of = [&](const Conditions& keys) {
    if (keys.trace) add(keys.trace->source);
    for (const auto& distribution : {keys.distribution, keys.slot.distribution}) {
      if (distribution && distribution->source) add(*distribution->source);
    }
  };
  for (const LinkDirection& direction : directions()) {
    for (const PatternUse* const use : direction.shaping().all_patterns())
      std::ranges::for_each(use->files, add);
    for_each_set_of_keys(direction.shaping(), add_files_of);
  }
  for (const ScheduledChange& event : events) add_files_of(event.action.change.values);
  return files;
}

void Topology::use_seed(std::uint64_t value) {
  seed = value;
  for (Link& link : links) {
    for (std::size_t side = 0; side < link.directions.size(); ++side) {
      Shaping& shaping = link.directions[side];
      const DrawStream draws(shaping.seed.value_or(value), {link.id(), side_names[side]});
      draw_patterns(shaping.patterns, draws.named(""), link.place);
      for (FlowRule& rule : shaping.flows) draw_patterns(rule.patterns, draws.named(rule.name), link.place);
    }
  }
}

}  // namespace linksmith::inline topology
