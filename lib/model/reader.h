// Reads a topology from a file, or from the flags that stand for its keys.
#pragma once

#include <filesystem>

#include "core/yaml/yaml_file.h"
#include "model/topology/topology.h"

namespace linksmith::inline model {

// By its ending: .ns or .tcl.
bool is_ns_script(const std::filesystem::path& path);

// YAML, an Emulab NS script or an Emulab link map. Loads the files that it names, too. Throws an InputError
// that begins FILE:LINE.
Topology read_topology(const std::filesystem::path& path);

struct LinkFlag {
  std::string flag;  // such as "--pattern"
  std::string key;   // such as "patterns"
  std::vector<std::string> values;
};

std::vector<YamlEntry> entries_of(const std::vector<LinkFlag>& flags);

// One link, named "link" from "a" to "b" and alike in both directions. Errors begin with the flag.
Topology topology_of_flags(const std::vector<LinkFlag>& flags, const std::vector<std::string>& ports);

}  // namespace linksmith::inline model
