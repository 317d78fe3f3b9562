// Reads a topology's links and LANs.
#pragma once

#include "topology/shaping_reader.h"
#include "topology/topology.h"

namespace linksmith {

// Both add to `topology`, and throw an InputError that begins with the place.
void read_link(const YamlEntry& entry, ShapingReader& shaping, Topology& topology);
void read_lan(const YamlEntry& entry, ShapingReader& shaping, Topology& topology);

}  // namespace linksmith
