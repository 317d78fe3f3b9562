#include "topology/topology.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/draw.h"
#include "base/spelling.h"
#include "topology/port_name.h"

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
    for (const std::string& node : link.nodes) {
      if (seen.insert(node).second) names.push_back(node);
    }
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
  for (const LinkDirection& direction : directions()) {
    for (const PatternUse* const use : direction.shaping().all_patterns())
      std::ranges::for_each(use->files, add);
    for_each_set_of_keys(direction.shaping(), [&](const Conditions& keys) {
      if (keys.trace) add(keys.trace->source);
      for (const auto& distribution : {keys.distribution, keys.slot.distribution}) {
        if (distribution && distribution->source) add(*distribution->source);
      }
    });
  }
  return files;
}

void Topology::use_seed(std::uint64_t value) {
  seed = value;
  for (Link& link : links) {
    for (std::size_t side = 0; side < link.directions.size(); ++side) {
      Shaping& shaping = link.directions[side];
      const DrawStream draws(shaping.seed.value_or(value), {link.name, side_names[side]});
      draw_patterns(shaping.patterns, draws.named(""), link.place);
      for (FlowRule& rule : shaping.flows) draw_patterns(rule.patterns, draws.named(rule.name), link.place);
    }
  }
}

void check_ports_differ(const Topology& topology) {
  std::map<std::string, DirectionName> users;
  for (const LinkDirection& direction : topology.directions()) {
    const auto& port = direction.link().ports[direction.side()];
    if (!port) continue;
    const PortName name = at_place(port->place, [&] { return parse_port_name(port->value); });
    const auto [first, is_new] = users.emplace(name.device, direction.name());
    if (!is_new) {
      throw InputError(port->place,
                       fmt::format("the port '{}' is used twice: it already joins {} to the link '{}'",
                                   name.device, first->second.from, first->second.link));
    }
  }
}

std::vector<std::uint32_t> targets_of(const Action& action, const LinkDirection& source,
                                      const Topology& topology) {
  const std::string& name = action.link.empty() ? source.link().name : action.link;
  const auto link = std::ranges::find(topology.links, name, &Link::name);
  if (link == topology.links.end()) {
    std::vector<std::string_view> names;
    names.reserve(topology.links.size());
    for (const Link& known : topology.links) names.emplace_back(known.name);
    throw InputError(action.place, fmt::format("there is no link '{}'; the nearest is '{}'", name,
                                               nearest_word(name, names)));
  }
  const auto first = static_cast<std::uint32_t>(2 * (link - topology.links.begin()));
  const Action::Sides sides = action.sides.value_or(
      action.link.empty() ? static_cast<Action::Sides>(source.side()) : Action::Sides::both);
  if (sides == Action::Sides::both) return {first, first + 1};
  return {first + static_cast<std::uint32_t>(sides)};
}

}  // namespace linksmith
