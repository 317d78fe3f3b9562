// The plan of a lab: everything that is decided before any namespace or VM is created.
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

// Whether any node lacks a port, and so must be created as a namespace or a VM.
bool needs_lab(const Topology& topology);

// Throws an InputError, with the place in the file, if the topology asks a node for something that its kind
// cannot do. `mtus` is indexed by the direction that leaves the interface.
void check_lab(const Topology& topology, const Layout& layout, std::span<const InterfaceMtu> mtus);

// The interface's ifindex inside its node. It must differ from the veth peer's ifindex, because the kernel is
// slow to detect carrier on an interface that appears to be its own peer.
inline int node_interface(const Attachment& attachment) {
  return Hub::first_interface + static_cast<int>(attachment.direction) + 1;
}

MacAddress planned_hardware_address(const Layout& layout, const Attachment& attachment);

// Selects the nodes for a lab that creates only part of a topology.
struct NodeSubset {
  std::set<std::string> nodes;
  std::map<std::string, QemuCommand> clones;  // VMs that await their saved state, and need no setup
  std::set<std::string> bridges;              // nodes that bridge their two interfaces
};

struct LabPlan : Immovable {
  // Throws as check_lab() does, and for a machine whose files are missing.
  LabPlan(Topology its_topology, std::vector<InterfaceMtu> its_mtus, std::filesystem::path its_logs,
          std::optional<NodeSubset> its_subset = std::nullopt);

  bool makes(std::uint32_t host) const { return is_namespace[host] || machines.contains(host); }
  bool is_clone(std::uint32_t host) const {
    return subset && subset->clones.contains(layout.hosts[host].name);
  }
  bool is_bridge(std::uint32_t host) const {
    return subset && subset->bridges.contains(layout.hosts[host].name);
  }
  // The nodes that have a log.
  std::vector<const Node*> logged() const;

  MacAddress hardware_address(const Attachment& attachment) const {
    return planned_hardware_address(layout, attachment);
  }
  // The most frames that GRO may merge into one packet, by hub channel (the direction leaving the node).
  std::vector<std::uint32_t> most_merged() const;
  std::filesystem::path log_of(const Node& node) const { return logs / (node.name + ".log"); }

  const Topology topology;
  const Layout layout = lay_out(topology);
  const std::vector<InterfaceMtu> mtus;
  const std::filesystem::path logs;
  const std::optional<NodeSubset> subset;
  std::map<std::uint32_t, QemuCommand> machines;  // by host: the VMs that the lab starts
  std::vector<bool> is_namespace;                 // by host: whether it is a namespace
  std::vector<bool> knows_neighbours;  // by network: whether its nodes get static ARP and NDP entries
  std::vector<std::string> warnings;
};

}  // namespace linksmith::inline lab
