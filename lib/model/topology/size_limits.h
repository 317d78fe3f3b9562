// Limits on the size of a topology. docs/limits.md lists them with all other limits.
#pragma once

#include <cstdint>

#include "core/error.h"
#include "link/shaping.h"

namespace linksmith::inline topology {

// Each LAN member counts as one link.
inline constexpr std::size_t most_links = 50'000;
inline constexpr std::size_t most_nodes = 100'000;
inline constexpr std::size_t longest_name = 255;
// The total over all events and triggers. Each counts once for every direction that it changes.
inline constexpr std::size_t most_scheduled_changes = 200'000;
// The limit for one pattern that is built while the topology is read.
inline constexpr std::uint64_t most_inline_hits = 10'000'000;

// Both checks throw an InputError if the count is over its limit.
void check_link_count(std::size_t links, const Place& place);
void check_node_count(std::size_t nodes, const Place& place);

// Limits the memory and the generation time of a topology's rules and patterns. A short file could otherwise
// demand any amount, because a LAN or a YAML alias copies them to many directions.
class ShapingBudget {
 public:
  // Each method throws an InputError once a running total exceeds its limit.
  void charge_draw(const Recipe& recipe, const Place& place);
  void charge(const Pattern& made, const Place& place);
  void charge(const Shaping& direction, const Place& place);

 private:
  void charge(std::size_t bytes, const Place& place);

  std::size_t bytes_ = 0;
  std::uint64_t drawn_ = 0;
};

}  // namespace linksmith::inline topology
