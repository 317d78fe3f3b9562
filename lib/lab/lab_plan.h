// All that is decided about a lab before anything is made.
#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "base/pinned.h"
#include "lab/hub.h"
#include "topology/layout.h"

namespace linksmith {

// Whether any node has no port, and so is a namespace.
bool needs_lab(const Topology& topology);

// Its index in its node. Not that of its peer: the kernel is slow to notice the carrier of an interface that
// seems to be its own.
inline int node_interface(const Attachment& attachment) {
  return Hub::first_interface + static_cast<int>(attachment.direction) + 1;
}

struct LabPlan : Pinned {
  // `its_mtus` is by the direction that leaves an interface. Throws an InputError, with the place, for what a
  // namespace or a node with a port cannot do.
  LabPlan(Topology its_topology, std::vector<InterfaceMtu> its_mtus, std::filesystem::path its_logs);

  std::array<std::uint8_t, 6> hardware_address(const Attachment& attachment) const;
  // By channel, which is the direction that leaves the node.
  std::vector<std::uint32_t> most_merged() const;
  std::filesystem::path log_of(const Node& node) const { return logs / (node.name + ".log"); }

  const Topology topology;
  const Layout layout = lay_out(topology);
  const std::vector<InterfaceMtu> mtus;
  const std::filesystem::path logs;
  std::vector<bool> is_inside;         // by host: whether it is a namespace
  std::vector<bool> knows_neighbours;  // by network: whether its namespaces are told each other's addresses
  std::vector<std::string> warnings;
};

}  // namespace linksmith
