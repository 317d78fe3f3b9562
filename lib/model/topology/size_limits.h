// How large a topology may be. docs/limits.md lists these with all the others.
#pragma once

#include <cstdint>

#include "core/error.h"
#include "link/shaping.h"

namespace linksmith::inline topology {

// A LAN has one for each member.
inline constexpr std::size_t most_links = 50'000;
inline constexpr std::size_t most_nodes = 100'000;
inline constexpr std::size_t longest_name = 255;
// Of all events and triggers together, with one for each direction that each changes.
inline constexpr std::size_t most_scheduled_changes = 200'000;
// Of a pattern that is made as the topology is read.
inline constexpr std::uint64_t most_inline_hits = 10'000'000;

// These throw an InputError.
void check_link_count(std::size_t links, const Place& place);
void check_node_count(std::size_t nodes, const Place& place);

// The memory and the time that a topology's flow rules and patterns take. A few lines can ask for any amount,
// since a LAN or an alias gives them to many directions.
class ShapingBudget {
 public:
  // All throw an InputError once a sum is over its limit.
  void charge_draw(const Recipe& recipe, const Place& place);
  void charge(const Pattern& made, const Place& place);
  void charge(const Shaping& direction, const Place& place);

 private:
  void charge(std::size_t bytes, const Place& place);

  std::size_t bytes_ = 0;
  std::uint64_t drawn_ = 0;
};

}  // namespace linksmith::inline topology
