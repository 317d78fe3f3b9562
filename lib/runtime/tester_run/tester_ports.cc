#include "runtime/tester_run/tester_ports.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/units.h"
#include "io/port/device_port.h"
#include "model/reader.h"
#include "runtime/emulator/carrier_watch.h"
#include "runtime/emulator/routes.h"

namespace linksmith::inline tester_run {
namespace {

// Returns the receiver's CPU, then the sender's if it has its own. Without --cores, they are on the NIC's
// NUMA node if possible, and the last CPU is left free for an emulator on this machine.
std::vector<unsigned> tester_cpus(const DataplaneOptions& options, const PortPlan& ports) {
  std::vector<unsigned> cpus = chosen_cpus(options);
  if (!options.cores && cpus.size() > 1) {
    cpus.pop_back();
    std::map<unsigned, unsigned> nodes = numa_nodes_of_cpus();
    const std::optional<unsigned> node = ports.ports().back().numa_node();
    std::ranges::stable_partition(cpus, [&](unsigned cpu) { return nodes[cpu] == node; });
  }
  cpus.resize(std::min<std::size_t>(cpus.size(), 2));
  return cpus;
}

// Two placements, so that Resources makes two mbuf pools: one for RX and one for TX.
WorkerPlan tester_placements(const std::vector<unsigned>& cpus, const PortPlan& ports) {
  return {{{cpus.front(), ports.ports().back().numa_node(), {0}},
           {cpus.back(), ports.ports().front().numa_node(), {1}}},
          {{0}, {0}}};
}

ResourceNeeds needs_of_ports(const PortPlan& ports, const WorkerPlan& placements, bool verbose) {
  ResourceNeeds needs = ports.needs(placements);
  // mbufs_kept() covers both of a port's rings, so it is enough for the RX pool and for the TX pool.
  needs.port_mbufs = {0, 0};
  for (const PortPlan::NamedPort& port : ports.ports()) {
    for (std::uint32_t& kept : needs.port_mbufs) kept += Device::mbufs_kept(port.name);
  }
  needs.verbose = verbose;
  return needs;
}

void start_with_links(const PortPlan& plan, std::span<const std::unique_ptr<Port>> ports) {
  plan.start(ports);
  wait_for_carriers(ports);
  for (std::size_t i = 0; i < ports.size(); ++i) {
    if (!ports[i]->connected())
      throw RunError(fmt::format("{} has no link after {}; check its cable and the other end",
                                 plan.ports()[i].name.device, to_text(link_up_timeout)));
  }
}

}  // namespace

Topology tester_topology(const std::vector<std::string>& ports, std::uint32_t longest_frame) {
  const std::size_t mtu = longest_frame - ethernet_header_size;
  std::vector<LinkFlag> flags;
  if (mtu > default_mtu) flags.push_back({"--size", "mtu", {std::to_string(mtu)}});
  Topology topology = topology_of_flags(flags, ports);
  topology.use_seed(0);
  return topology;
}

TesterPorts::TesterPorts(const Topology& topology, bool verbose)
    : plan_(topology, Polling::busy),
      cpus_(tester_cpus(topology.dataplane, plan_)),
      placements_(tester_placements(cpus_, plan_)),
      resources_({topology.dataplane.cores, {}, topology.dataplane.eal, {}}, routes_for(topology),
                 needs_of_ports(plan_, placements_, verbose)) {
  std::array<Endpoint, 2> rx_endpoints;
  ports_ = plan_.open(resources_, placements_, rx_endpoints);
  start_with_links(plan_, ports_);
}

std::vector<ThreadConfig> TesterPorts::thread_configs(const std::vector<PollTask*>& receivers,
                                                      const std::vector<PollTask*>& senders) const {
  std::vector<ThreadConfig> all{{receivers, {cpus_.front()}}};
  if (cpus_.size() > 1 && !receivers.empty() && !senders.empty()) all.push_back({{}, {cpus_.back()}});
  all.back().tasks.insert(all.back().tasks.end(), senders.begin(), senders.end());
  return all;
}

}  // namespace linksmith::inline tester_run
