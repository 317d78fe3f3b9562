// A topology in the text formats that other tools read.
#pragma once

#include <functional>
#include <string>

#include "model/topology/topology.h"

namespace linksmith::inline yaml_format {

// Gives the path by which a file is to be named.
using FileNamer = std::function<std::filesystem::path(const std::filesystem::path&)>;

// Reads back as the same network, from any directory.
std::string topology_as_yaml(const Topology& topology);
std::string topology_as_yaml_naming(const Topology& topology, const FileNamer& name_file);
// For a file in the directory `home`. The files that are there too go by their bare names.
std::string topology_as_yaml_in(const Topology& topology, const std::filesystem::path& home);
// All of a direction's keys, on one line.
std::string shaping_as_yaml(const Shaping& shaping);

// Emulab's link map.
std::string topology_as_ltmap(const Topology& topology);

// For Graphviz.
std::string topology_as_dot(const Topology& topology);

}  // namespace linksmith::inline yaml_format
