// Writes a topology as YAML, as an Emulab link map, or as a Graphviz graph.
#pragma once

#include <functional>
#include <string>

#include "model/topology/topology.h"

namespace linksmith::inline yaml_format {

// Maps the path of a referenced file to the path that is written in the output.
using FileNamer = std::function<std::filesystem::path(const std::filesystem::path&)>;

// Uses absolute paths, so the YAML reads back as the same network from any directory.
std::string topology_as_yaml(const Topology& topology);
std::string topology_as_yaml_naming(const Topology& topology, const FileNamer& name_file);
// For YAML that will be saved in the directory `home`. Files in `home` are written without a directory.
std::string topology_as_yaml_in(const Topology& topology, const std::filesystem::path& home);
// All of a direction's keys, on one line.
std::string shaping_as_yaml(const Shaping& shaping);

// Emulab's link map.
std::string topology_as_ltmap(const Topology& topology);

// For Graphviz.
std::string topology_as_dot(const Topology& topology);

}  // namespace linksmith::inline yaml_format
