// Reads a topology from a file, or builds one from command-line flags.
#pragma once

#include <filesystem>

#include "core/yaml/yaml_file.h"
#include "model/topology/topology.h"

namespace linksmith::inline model {

// Decides by the file extension: .ns or .tcl.
bool is_ns_script(const std::filesystem::path& path);

// Reads YAML, an Emulab NS script or an Emulab link map, and loads the files that it refers to. Throws an
// InputError that begins with FILE:LINE.
Topology read_topology(const std::filesystem::path& path);

struct LinkFlag {
  std::string flag;  // such as "--pattern"
  std::string key;   // such as "patterns"
  std::vector<std::string> values;
};

std::vector<YamlEntry> entries_of(const std::vector<LinkFlag>& flags);

// Builds one symmetric link, named "link", from "a" to "b". Error messages begin with the offending flag.
Topology topology_of_flags(const std::vector<LinkFlag>& flags, const std::vector<std::string>& ports);

}  // namespace linksmith::inline model
