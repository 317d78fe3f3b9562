#include "runtime/tester_run/tester_ports.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/units.h"
#include "io/port/attach.h"
#include "io/port/device.h"
#include "model/reader.h"
#include "runtime/emulator/carrier_watch.h"
#include "runtime/emulator/routes.h"

namespace linksmith::inline tester_run {
namespace {

// What one queue is sure to send or receive on a NIC.
constexpr double frames_per_queue = 20e6;

// Without --cores, they are on the NIC's NUMA node if possible, and the last CPU is left free for an emulator
// on this machine, unless a queue needs it.
std::vector<unsigned> tester_cpus(const DataplaneOptions& options, const PortPlan& ports) {
  std::vector<unsigned> cpus = chosen_cpus(options);
  if (!options.cores && cpus.size() > (options.queues ? options.queues->value : 1)) {
    cpus.pop_back();
    std::map<unsigned, unsigned> nodes = numa_nodes_of_cpus();
    const std::optional<unsigned> node = ports.ports().back().numa_node();
    std::ranges::stable_partition(cpus, [&](unsigned cpu) { return nodes[cpu] == node; });
  }
  return cpus;
}

QueuePlan::Count tester_queues(const DataplaneOptions& options, const PortPlan& ports, std::size_t cpus,
                               std::optional<double> frames_a_second) {
  if (const auto& asked = options.queues; asked && asked->value > 1) {
    for (const PortPlan::NamedPort& port : ports.ports()) {
      if (port.interface)
        throw InputError(asked->place, port.name.device + " is a kernel interface, which has one queue");
    }
    if (asked->value > cpus)
      throw InputError(asked->place,
                       fmt::format("{} queues need a CPU each, and the tester has {}", asked->value, cpus));
    return {asked->value};
  }
  if (options.queues || !std::ranges::all_of(ports.ports(), &PortPlan::NamedPort::is_nic)) return {};
  constexpr double most = 16;
  const double wanted = std::min({frames_a_second ? std::ceil(*frames_a_second / frames_per_queue) : most,
                                  most, std::floor(static_cast<double>(cpus) / 2)});
  return {static_cast<std::uint32_t>(std::max(wanted, 1.0)),
          true,
          {static_cast<std::uint64_t>(frames_per_queue) * 8 * wire_bytes(0)}};
}

// Resources makes an mbuf pool for each placement, so receivers and senders have their own even on one CPU.
WorkerPlan tester_placements(const DataplaneOptions& options, const PortPlan& ports,
                             std::optional<double> frames_a_second) {
  const std::vector<unsigned> cpus = tester_cpus(options, ports);
  const QueuePlan::Count count = tester_queues(options, ports, cpus.size(), frames_a_second);
  WorkerPlan plan{{}, {{}, {}}, {}, {{count}}};
  for (std::uint32_t i = 0; i < 2 * count.queues; ++i) {
    const bool sends = i >= count.queues;
    plan.placements.push_back({cpus[i < cpus.size() ? i : i - count.queues],
                               (sends ? ports.ports().front() : ports.ports().back()).numa_node(),
                               {sends ? 1U : 0U}});
    if (!sends) plan.workers_of[0].push_back(i);
  }
  plan.workers_of[1] = plan.workers_of[0];
  return plan;
}

ResourceNeeds needs_of_ports(const PortPlan& ports, const WorkerPlan& placements, bool verbose) {
  ResourceNeeds needs = ports.needs(placements);
  // mbufs_kept() covers both of a port's rings, so it is enough for the RX pool and for the TX pool.
  std::ranges::fill(needs.port_mbufs, 0U);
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
      throw RunError(
          fmt::format("{} has no link after {}; check its cable and the other end{}",
                      plan.ports()[i].name.device, to_text(link_up_timeout),
                      is_memif(plan.ports()[i].name) ? ", which needs the same number of queues" : ""));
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

TesterPorts::TesterPorts(const Topology& topology, std::optional<double> frames_a_second, bool verbose)
    : plan_(topology, Polling::busy),
      placements_(tester_placements(topology.dataplane, plan_, frames_a_second)),
      resources_({topology.dataplane.cores, {}, topology.dataplane.eal, {}}, routes_for(topology),
                 needs_of_ports(plan_, placements_, verbose)) {
  std::array<Endpoint, 2> rx_endpoints;
  ports_ = plan_.open(resources_, placements_, rx_endpoints);
  queues_ = ports_.front()->abilities().queues;
  start_with_links(plan_, ports_);
}

std::vector<PortAbilities> TesterPorts::abilities() const {
  std::vector<PortAbilities> all;
  all.reserve(ports_.size());
  for (const auto& port : ports_) all.push_back(port->abilities());
  return all;
}

std::vector<ThreadConfig> TesterPorts::thread_configs(std::span<const Receivers> receivers,
                                                      std::span<const Senders> senders) const {
  std::vector<ThreadConfig> all;
  const auto add = [&](const auto& tasks, std::size_t first_placement) {
    for (std::size_t queue = 0; queue < tasks.size(); ++queue) {
      const std::vector cpus{placements_.placements[first_placement + queue].cpu};
      auto thread = std::ranges::find(all, cpus, &ThreadConfig::cpus);
      if (thread == all.end()) thread = all.insert(thread, {{}, cpus});
      thread->tasks.push_back(tasks[queue].get());
    }
  };
  for (const Receivers& tasks : receivers) add(tasks, 0);
  const std::size_t senders_placement = all.empty() ? 0 : placements_.placements.size() / 2;
  for (const Senders& tasks : senders) add(tasks, senders_placement);
  return all;
}

}  // namespace linksmith::inline tester_run
