// Reads a topology's links and LANs.
#pragma once

#include "model/topology/topology.h"
#include "model/yaml_format/shaping_reader.h"

namespace linksmith::inline yaml_format {

// The keys of a direction, and these.
std::vector<std::string_view> shaping_keys_with(std::vector<std::string_view> others);

// Each of two directions has the keys, and in their place those under its name.
std::array<Shaping, 2> read_directions(const std::vector<YamlEntry>& keys,
                                       std::span<const std::string_view> names, ShapingReader& shaping);

// Both add to `topology`, and throw an InputError that begins with the place.
void read_link(const YamlEntry& entry, ShapingReader& shaping, Topology& topology);
void read_lan(const YamlEntry& entry, ShapingReader& shaping, Topology& topology);

}  // namespace linksmith::inline yaml_format
