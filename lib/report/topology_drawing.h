// Draws a topology as SVG for an HTML report, with an arrow for each direction.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "model/topology/topology.h"

namespace linksmith::inline report {

struct Mark {
  std::string_view kind{};  // a CSS class
  std::string label{};      // shown beside the node or arrow
  std::string note{};       // shown as a tooltip
};

struct DrawingMarks {
  std::map<DirectionName, Mark> directions;
  std::map<std::string, Mark> nodes;
  std::map<std::pair<std::string, std::string>, Mark>
      strays;  // connectivity between nodes that the topology does not link
};

std::string topology_as_svg(const Topology& topology, const DrawingMarks& marks);

}  // namespace linksmith::inline report
