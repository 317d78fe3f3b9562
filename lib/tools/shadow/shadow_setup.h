// A plan resolved against production's topology: the functions' hosts, interfaces, addresses and filters.
#pragma once

#include <map>

#include "core/immovable.h"
#include "model/topology/layout.h"
#include "tools/shadow/wiring.h"

namespace linksmith::shadow {

// Throws an InputError, with the plan's file and line, if the plan names something that the network lacks.
class ShadowSetup : Immovable {
 public:
  // `plan` must outlive it.
  ShadowSetup(const Plan& its_plan, Topology network);

  const Layout::Host& host_of(FunctionId function) const { return layout.hosts[hosts[function]]; }
  bool is_machine(FunctionId function) const {
    return host_of(function).node_settings != nullptr && host_of(function).node_settings->machine;
  }
  std::optional<FunctionId> function_at(std::uint32_t host) const;
  bool owns(FunctionId function, IpAddress address) const;
  // Such as "firewall eth0".
  std::string name_of(InterfaceId iface) const;
  std::uint32_t mtu_of(std::uint32_t attachment) const;

  // Resolves the name of a node, link or LAN, or an address or prefix.
  std::vector<Prefix> prefixes_of(const Placed<std::string>& name) const;

  // The functions' interfaces that a packet from `host` enters, in order, if it follows the topology's
  // routes.
  std::vector<InterfaceId> route(std::uint32_t host, IpAddress destination) const;

  // The attachment's MAC address: the one that linksmith assigns, unless set_hardware_address() gave another.
  MacAddress hardware_address(std::uint32_t attachment) const;
  void set_hardware_address(std::uint32_t attachment, const MacAddress& address);

  const Plan& plan;
  // Production's topology, with two stub links appended for each new function.
  const Topology topology;
  const Layout layout = lay_out(topology);
  std::vector<std::uint32_t> hosts;  // by function
  // The plan's filters, with names resolved to this network's addresses.
  std::optional<Filter> mirror_filter;
  std::vector<std::optional<Filter>> policy_filters;

  // Production's interfaces have the same IDs in the shadow.
  Wiring production;
  Wiring shadow;
  // For each production interface, the shadow interface that takes its place on the link. The two differ
  // where a new function was inserted in front.
  std::vector<InterfaceId> front;

 private:
  void wire_production();
  void insert(FunctionId new_function, const Chain& chain, std::size_t position);
  InterfaceId iface_beside(FunctionId new_function, FunctionId anchor, std::optional<FunctionId> other) const;
  void check_commands() const;

  std::vector<std::vector<IpRoute>> routes_;
  std::map<std::uint32_t, MacAddress> told_addresses_;
};

}  // namespace linksmith::shadow
