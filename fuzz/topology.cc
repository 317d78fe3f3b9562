// Topologies in YAML and as link maps. An NS script is a program, which Tcl reads in a process of its own.
#include "model/reader.h"
#include "model/topology/lint.h"
#include "model/yaml_format/writers.h"
#include "target.h"

namespace linksmith {

void try_input(const std::string& input) {
  const auto read = [](const std::string& text) { return read_topology(MemoryFile(text).path()); };
  const auto write = [](const Topology& topology) {
    lint_warnings(topology);
    topology_as_dot(topology);
    unless_refused([&] { return topology_as_ltmap(topology); });
    return topology_as_yaml(topology);
  };
  read_back(input, read, write);
}

}  // namespace linksmith
