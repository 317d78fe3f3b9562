// Topologies from text.
#pragma once

#include "model/reader.h"
#include "support/scratch.h"

namespace linksmith {

// A file with one link, "wan" from "a" to "b", with these keys in YAML's flow style.
inline std::string one_link(const std::string& keys) {
  return "links:\n  wan: {between: [a, b], " + keys + "}\n";
}

inline Topology topology_of(const std::string& text) {
  return read_topology(Scratch().write("net.yaml", text));
}

}  // namespace linksmith
