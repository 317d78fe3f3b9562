#include "model/topology/size_limits.h"

#include <fmt/format.h>

#include <span>

#include "core/units.h"
#include "model/pattern_files/recipe_reader.h"

namespace linksmith::inline topology {
namespace {

constexpr std::size_t most_shaping_bytes = 256 * mebibyte;
constexpr std::uint64_t most_drawn_positions = 300'000'000;

std::size_t bytes_of(const Pattern& pattern) { return std::span(pattern.words()).size_bytes(); }

std::size_t bytes_of(const PatternUse& use) {
  std::size_t bytes = sizeof use + use.name.size();
  for (const Action& action : use.actions) bytes += sizeof action + action.link.size();
  for (const InputDigest& file : use.files)
    bytes += sizeof file + file.path.native().size() + file.sha256.size();
  for (const auto& key : use.recipe)
    bytes += sizeof key + key.second.value.size() + key.second.place.text.size();
  // A random pattern without its own seed is generated separately for each direction.
  return is_drawn(use.recipe) && !use.recipe.contains("seed") ? bytes + bytes_of(*use.pattern) : bytes;
}

}  // namespace

void check_link_count(std::size_t links, const Place& place) {
  if (links > most_links)
    throw InputError(place,
                     fmt::format("the topology is over the limit of {} links and LAN members", most_links));
}

void check_node_count(std::size_t nodes, const Place& place) {
  if (nodes > most_nodes)
    throw InputError(place, fmt::format("the topology is over the limit of {} nodes", most_nodes));
}

// A Gilbert-Elliott pattern takes a random draw for every position, however few hits it has.
void ShapingBudget::charge_draw(const Recipe& recipe, const Place& place) {
  const auto length = recipe.find("length");
  if (!recipe.contains("gilbert_elliott") || length == recipe.end()) return;
  const Placed<std::string>& given = length->second;
  drawn_ += at_place(given.place, [&] { return parse_pattern_length(given.value, Driven::time); });
  if (drawn_ <= most_drawn_positions) return;
  throw InputError(place,
                   fmt::format("by here, the inline patterns of bursts are over the limit of {} positions to "
                               "draw; make a file with 'linksmith pattern create'",
                               most_drawn_positions));
}

void ShapingBudget::charge(const Pattern& made, const Place& place) { charge(bytes_of(made), place); }

void ShapingBudget::charge(const Shaping& direction, const Place& place) {
  std::size_t bytes = 0;
  for (const FlowRule& rule : direction.flows)
    bytes += sizeof rule + rule.name.size() + rule.place.text.size();
  for (const PatternUse* const use : direction.all_patterns()) {
    bytes += bytes_of(*use);
    if (!use->recipe.contains("seed")) charge_draw(use->recipe, place);
  }
  for (const std::string& note : direction.notes) bytes += sizeof(std::string) + note.size();
  charge(bytes, place);
}

void ShapingBudget::charge(std::size_t bytes, const Place& place) {
  bytes_ += bytes;
  if (bytes_ <= most_shaping_bytes) return;
  throw InputError(place,
                   fmt::format("by here, the flow rules and inline patterns of all directions are over "
                               "the limit of {}; links can share a pattern that is in a file",
                               rounded_bytes(most_shaping_bytes)));
}

}  // namespace linksmith::inline topology
