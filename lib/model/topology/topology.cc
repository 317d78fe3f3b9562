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

// The longest delay that rules and patterns give to the packets of `rule` or, if `rule` is null, to the
// packets in the direction's shared queue. Returns nullopt if they give no delay.
std::optional<Duration> placed_delay(const Shaping& shaping, const FlowRule* rule) {
  std::optional<Duration> longest;
  const auto take_patterns = [&](const std::vector<PatternUse>& patterns) {
    for (const PatternUse& use : patterns) {
      if (use.effect() == Effect::delay)
        longest = std::max(longest, std::optional(p95_delay(use) / (use.end_to_end ? 2 : 1)));
    }
  };
  const auto take_rule = [&](const FlowRule& each) {
    if (each.change.sets("delay")) longest = std::max(longest, std::optional(each.change.values.delay));
    take_patterns(each.patterns);
  };
  if (rule == nullptr || !rule->change.sets("delay")) take_patterns(shaping.patterns);
  if (rule != nullptr) take_rule(*rule);
  for (const FlowRule& each : rule == nullptr ? std::span(shaping.flows) : std::span<const FlowRule>()) {
    if (!each.has_own_queue()) take_rule(each);
  }
  return longest;
}

}  // namespace

Duration LinkDirection::placed_round_trip(const FlowRule* rule) const noexcept {
  const Shaping& back = link_->directions[1 - side_];
  const auto twin =
      rule == nullptr ? back.flows.end() : std::ranges::find(back.flows, rule->name, &FlowRule::name);
  const FlowRule* const back_rule = twin == back.flows.end() ? nullptr : &*twin;
  const std::optional<Duration> out = placed_delay(shaping(), rule);
  const std::optional<Duration> home = placed_delay(back, back_rule);
  if (!out && !home) return {};
  const auto longest = [](const Shaping& leg, const FlowRule* own, std::optional<Duration> placed) {
    const bool is_replaced = own != nullptr && own->change.sets("delay");
    return std::max(placed.value_or(Duration()), is_replaced ? Duration() : leg.delay);
  };
  const Duration there = longest(shaping(), rule, out);
  const Duration again = longest(back, back_rule, home);
  // A LAN's delay patterns are only on its up legs, and a round trip crosses four legs.
  const bool is_one_sided = link_->in_lan && out.has_value() != home.has_value();
  return is_one_sided ? 4 * std::max(there, again) : (link_->in_lan ? 2 : 1) * (there + again);
}

Conditions LinkDirection::keys() const noexcept {
  Conditions keys = shaping();
  keys.return_delay = link_->directions[1 - side_].delay;
  keys.placed_round_trip = placed_round_trip(nullptr);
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
