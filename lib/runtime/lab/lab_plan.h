// All that is decided about a lab before anything is made.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "core/immovable.h"
#include "io/port/hub.h"
#include "link/packet/neighbour.h"
#include "model/topology/layout.h"
#include "runtime/lab/qemu_command.h"

namespace linksmith::inline lab {

// Whether any node has no port, and so is a namespace or a machine of a lab's.
bool needs_lab(const Topology& topology);

// Throws an InputError, with the place, for what a namespace or a node with a port cannot do. `mtus` is by
// the direction that leaves an interface.
void check_lab(const Topology& topology, const Layout& layout, std::span<const InterfaceMtu> mtus);

// Its index in its node. Not that of its peer: the kernel is slow to notice the carrier of an interface that
// seems to be its own.
inline int node_interface(const Attachment& attachment) {
  return Hub::first_interface + static_cast<int>(attachment.direction) + 1;
}

MacAddress planned_hardware_address(const Layout& layout, const Attachment& attachment);

// For a lab that has only some of a topology's nodes.
struct Excerpt {
  std::set<std::string> nodes;
  std::map<std::string, QemuCommand> clones;  // these wait for their state, and need no setting up
  std::set<std::string> bridges;              // these join their two interfaces
};

struct LabPlan : Immovable {
  // Throws as check_lab() does, and for a machine whose files are missing.
  LabPlan(Topology its_topology, std::vector<InterfaceMtu> its_mtus, std::filesystem::path its_logs,
          std::optional<Excerpt> its_excerpt = std::nullopt);

  bool makes(std::uint32_t host) const { return is_inside[host] || machines.contains(host); }
  bool is_clone(std::uint32_t host) const {
    return excerpt && excerpt->clones.contains(layout.hosts[host].name);
  }
  bool is_bridge(std::uint32_t host) const {
    return excerpt && excerpt->bridges.contains(layout.hosts[host].name);
  }
  // The nodes that have a log.
  std::vector<const Node*> logged() const;

  MacAddress hardware_address(const Attachment& attachment) const {
    return planned_hardware_address(layout, attachment);
  }
  // By channel, which is the direction that leaves the node.
  std::vector<std::uint32_t> most_merged() const;
  std::filesystem::path log_of(const Node& node) const { return logs / (node.name + ".log"); }

  const Topology topology;
  const Layout layout = lay_out(topology);
  const std::vector<InterfaceMtu> mtus;
  const std::filesystem::path logs;
  const std::optional<Excerpt> excerpt;
  std::map<std::uint32_t, QemuCommand> machines;  // by host: those that the lab starts
  std::vector<bool> is_inside;                    // by host: whether it is a namespace
  std::vector<bool> knows_neighbours;  // by network: whether its namespaces are told each other's addresses
  std::vector<std::string> warnings;
};

}  // namespace linksmith::inline lab
