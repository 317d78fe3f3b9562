// Reads a topology's links and LANs.
#pragma once

#include "model/topology/topology.h"
#include "model/yaml_format/shaping_reader.h"

namespace linksmith::inline yaml_format {

// Returns `others` plus the names of all keys that a direction accepts.
std::vector<std::string_view> shaping_keys_with(std::vector<std::string_view> others);

// Reads two directions. Both get `keys`, overridden by the keys nested under that direction's name in
// `names`.
std::array<Shaping, 2> read_directions(const std::vector<YamlEntry>& keys,
                                       std::span<const std::string_view> names, ShapingReader& shaping);

// The keys that a trunk takes, and `others`.
std::vector<std::string_view> trunk_keys_with(std::vector<std::string_view> others);
std::uint16_t parse_vlan(std::string_view text);

// These add to `topology`, and throw an InputError with the source location.
void read_link(const YamlEntry& entry, ShapingReader& shaping, Topology& topology);
void read_lan(const YamlEntry& entry, ShapingReader& shaping, Topology& topology);
void read_trunk(const YamlEntry& entry, ShapingReader& shaping, Topology& topology);

}  // namespace linksmith::inline yaml_format
