// A plan, laid over the network that it is for.
#pragma once

#include <map>

#include "core/immovable.h"
#include "model/topology/layout.h"
#include "tools/shadow/wiring.h"

namespace linksmith::shadow {

// Throws an InputError, with the plan's place, for what the network does not have.
class Scene : Immovable {
 public:
  // `plan` must outlive it.
  Scene(const Plan& its_plan, Topology network);

  const Layout::Host& host_of(FunctionId function) const { return layout.hosts[hosts[function]]; }
  bool is_machine(FunctionId function) const {
    return host_of(function).described != nullptr && host_of(function).described->machine;
  }
  std::optional<FunctionId> function_at(std::uint32_t host) const;
  bool owns(FunctionId function, IpAddress address) const;
  // Such as "firewall eth0".
  std::string name_of(PlugId plug) const;
  std::uint32_t mtu_of(std::uint32_t attachment) const;

  // Of a node, a link, a LAN, an address or a prefix.
  std::vector<Prefix> prefixes_of(const Placed<std::string>& name) const;

  // The functions' plugs at which a packet comes in, if it leaves `host` and follows the topology's routes.
  std::vector<PlugId> route(std::uint32_t host, IpAddress destination) const;

  // What linksmith gives an attachment, unless it has been told another.
  MacAddress hardware_address(std::uint32_t attachment) const;
  void set_hardware_address(std::uint32_t attachment, const MacAddress& address);

  const Plan& plan;
  // Production's, and after its links two for each new function, which lead nowhere.
  const Topology topology;
  const Layout layout = lay_out(topology);
  std::vector<std::uint32_t> hosts;  // by function
  // The plan's, with this network's addresses for their names.
  std::optional<Filter> mirror_filter;
  std::vector<std::optional<Filter>> policy_filters;

  // Production's plugs have the same numbers in the shadow.
  Wiring production;
  Wiring shadow;
  // By a plug of production's: the shadow's that is in its place on its link, which may be a new function's.
  std::vector<PlugId> front;

 private:
  void wire_production();
  void insert(FunctionId newcomer, const Chain& chain, std::size_t position);
  PlugId plug_beside(FunctionId newcomer, FunctionId anchor, std::optional<FunctionId> other) const;
  void check_commands() const;

  std::vector<std::vector<IpRoute>> routes_;
  std::map<std::uint32_t, MacAddress> told_addresses_;
};

}  // namespace linksmith::shadow
