// A topology as SVG for a page, with an arrow for each direction.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "model/topology/topology.h"

namespace linksmith::inline report {

struct Mark {
  std::string_view kind{};  // a class of the page's style sheet
  std::string label{};      // shown beside it
  std::string note{};       // shown when the pointer is on it
};

struct DrawingMarks {
  std::map<DirectionName, Mark> directions;
  std::map<std::string, Mark> nodes;
  std::map<std::pair<std::string, std::string>, Mark>
      strays;  // between nodes, where the topology has no link
};

std::string topology_as_svg(const Topology& topology, const DrawingMarks& marks);

}  // namespace linksmith::inline report
