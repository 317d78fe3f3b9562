#include "topology/topology.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/draw.h"
#include "base/spelling.h"

namespace linksmith {
namespace {

// Each gets a seed of its own, or two alike would hit the same positions.
void draw_patterns(std::vector<PatternUse>& patterns, DrawStream draws, const Place& place) {
  std::map<Effect, std::uint64_t> drawn;
  for (PatternUse& use : patterns) {
    if (!is_drawn(use.recipe) || use.recipe.contains("seed")) continue;
    use.drawn_with =
        draws.named("pattern").named(name_of(use.effect(), effect_names)).at(++drawn[use.effect()]) >> 32U;
    use.pattern = std::make_shared<const Pattern>(make_pattern(use.recipe, use.drawn_with, place));
  }
}

}  // namespace

Conditions LinkDirection::keys() const noexcept {
  Conditions keys = shaping();
  keys.return_delay = link_->directions[1 - side_].delay;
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
  for (const Node& node : described) {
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

}  // namespace linksmith
