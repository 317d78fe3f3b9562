#include "engine/load_run.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "base/draw.h"
#include "base/machine.h"
#include "base/stop_signal.h"
#include "base/units.h"
#include "dataplane/device_port.h"
#include "dataplane/load_roles.h"
#include "engine/carrier_watch.h"
#include "topology/reader.h"

namespace linksmith {
namespace {

std::optional<unsigned> node_of(const PortPlan::NamedPort& port) {
  return port.is_nic() ? numa_node_of_pci_device(port.name.device) : std::nullopt;
}

// The receiver's, and then the sender's if it has one to itself. Unless told otherwise, they are near the
// NIC, and the last is left for an emulator on this machine.
std::vector<unsigned> load_cpus(const DataplaneOptions& options, const PortPlan& ports) {
  std::vector<unsigned> cpus = chosen_cpus(options);
  if (!options.cores && cpus.size() > 1) {
    cpus.pop_back();
    std::map<unsigned, unsigned> nodes = numa_nodes_of_cpus();
    const std::optional<unsigned> node = node_of(ports.ports().back());
    std::ranges::stable_partition(cpus, [&](unsigned cpu) { return nodes[cpu] == node; });
  }
  cpus.resize(std::min<std::size_t>(cpus.size(), 2));
  return cpus;
}

// A seat for the pool into which the ports receive, and one for the sender's.
WorkerPlan load_seats(const std::vector<unsigned>& cpus, const PortPlan& ports) {
  return {{{cpus.front(), node_of(ports.ports().back()), {0}},
           {cpus.back(), node_of(ports.ports().front()), {1}}},
          {0, 0}};
}

ResourceNeeds load_needs(const PortPlan& ports, const WorkerPlan& seats, bool verbose) {
  ResourceNeeds needs = ports.needs(seats);
  // What a port keeps is for both its rings, and the two pools each serve one kind.
  needs.port_mbufs.front() = needs.port_mbufs.back() = DevicePort::mbufs_kept(ports.ports().back().name);

  needs.verbose = verbose;
  return needs;
}

void start_with_links(const PortPlan& plan, std::span<const std::unique_ptr<Port>> ports) {
  std::vector<Port*> started;
  for (const PortPlan::NamedPort& named : plan.ports())
    at_place(named.place, [&] { started.emplace_back(ports[started.size()].get())->start(); });
  wait_for_carriers(started);
  for (std::size_t i = 0; i < ports.size(); ++i) {
    if (!ports[i]->connected())
      throw RunError(fmt::format("{} has no link after {}; check its cable and the other end",
                                 plan.ports()[i].name.device, to_text(link_up_patience)));
  }
}

// Until the sender has ended and nothing new has come for the time of the drain. Either role may be null.
void follow_load(const LoadPlan& plan, LoadSender* sender, const LoadReceiver* receiver,
                 const LoadProgress& progress) {
  const Time began = machine_time();
  Time news_at{};
  for (std::uint64_t received = 0;; std::this_thread::sleep_for(std::chrono::milliseconds(50))) {
    const Time now = machine_time();
    if (receiver != nullptr && std::exchange(received, receiver->frames()) != received) news_at = now;
    progress(now - began, sender == nullptr ? 0 : sender->frames(), received);
    if (sender == nullptr) {
      if (now >= began + plan.duration || stop_signal() != 0 || received >= plan.count.value_or(unbounded))
        return;
      continue;
    }
    if (stop_signal() != 0) sender->stop();
    if (sender->ended_at() == never) continue;
    if (receiver == nullptr || now >= std::max(sender->ended_at() + plan.expected, news_at) + plan.drain)
      return;
  }
}

}  // namespace

Topology load_topology(const std::vector<std::string>& ports, const LoadPlan& plan) {
  const std::size_t mtu = std::ranges::max(plan.lengths) - ethernet_header_size;
  std::vector<LinkFlag> flags;
  if (mtu > default_mtu) flags.push_back({"--size", "mtu", {std::to_string(mtu)}});
  Topology topology = topology_of_flags(flags, ports);
  topology.use_seed(0);
  return topology;
}

LoadResult run_load(const Topology& topology, const LoadPlan& plan, bool verbose,
                    const LoadProgress& progress) {
  const PortPlan port_plan(topology, Polling::busy);
  const std::vector<unsigned> cpus = load_cpus(topology.dataplane, port_plan);
  const WorkerPlan seats = load_seats(cpus, port_plan);
  Resources resources({topology.dataplane.cores, {}, topology.dataplane.eal, {}}, routes_for(topology),
                      load_needs(port_plan, seats, verbose));
  std::array<Endpoint, 2> inlets;
  const std::vector<std::unique_ptr<Port>> ports = port_plan.open(resources, seats, inlets);
  start_with_links(port_plan, ports);

  std::optional<std::uint32_t> stream;
  std::unique_ptr<LoadSender> sender;
  std::unique_ptr<LoadReceiver> receiver;
  if (plan.sends)
    sender = make_load_sender(plan, stream.emplace(fresh_seed() % LoadMark::most_streams), *ports.front(),
                              resources.mbufs(1));
  if (plan.receives) receiver = make_load_receiver(plan, stream, *ports.back());
  std::vector<Role*> roles{receiver.get(), sender.get()};
  std::erase(roles, nullptr);
  std::uint64_t missed = ports.back()->losses().missed;
  {
    const Crew crew(busy_shifts(roles, std::vector(cpus.rbegin(), cpus.rend())));
    // Another process may be sending before the receiver runs, and after.
    if (!sender) missed = ports.back()->losses().missed;
    follow_load(plan, sender.get(), receiver.get(), progress);
    missed = ports.back()->losses().missed - missed;
  }
  LoadResult result;
  if (sender) result.sent = sender->sent();
  if (receiver) result.arrivals.emplace(receiver->arrivals()).missed = missed;
  result.judge(plan, sender ? sender->sending_time() : Duration::zero());
  return result;
}

}  // namespace linksmith
