#include "runtime/emulator/port_plan.h"

#include <fmt/format.h>
#include <net/if.h>

#include <algorithm>
#include <bit>
#include <set>

#include "core/machine.h"
#include "core/units.h"
#include "io/port/device_port.h"
#include "io/port/kernel_port.h"
#include "io/port/pci_device.h"
#include "io/port/trunk_port.h"
#include "link/memory_need.h"
#include "model/topology/trunks.h"
#include "model/wiring.h"

namespace linksmith::inline emulator {
namespace {

Interface usable_interface(const std::string& name) {
  Interface interface = find_interface(name);
  if (!interface.ethernet) throw InputError(fmt::format("'{}' is not an Ethernet interface", name));
  if (!interface.up) throw RunError(fmt::format("the interface {0} is down; run 'ip link set {0} up'", name));
  return interface;
}

PortPlan::NamedPort find_port(const Placed<std::string>& given, Polling polling) {
  PortPlan::NamedPort port{parse_port_name(given.value), given.place, std::nullopt};
  // An interface may have a name like a virtual device's.
  if (if_nametoindex(given.value.c_str()) != 0) port.name.kind = PortName::Kind::kernel_interface;
  if (port.name.kind == PortName::Kind::pci) PciDevice(port.name.address()).require_nic();
  if (port.name.kind == PortName::Kind::kernel_interface) port.interface = usable_interface(port.name.device);
  if (polling == Polling::sleep && !port.interface)
    throw InputError(fmt::format("{} cannot wake a sleeping worker; use --poll busy", port.name.device));
  return port;
}

}  // namespace

PortPlan::PortPlan(const Topology& topology, Polling polling)
    : usual_mtus_(2 * topology.links.size(), default_mtu) {
  for (std::uint32_t index = 0; index < usual_mtus_.size(); ++index) {
    const Link& link = topology.links[index / 2];
    const auto& given = link.ports[index % 2];
    if (!given) continue;
    auto port = std::ranges::find(ports_, parse_port_name(given->value).device,
                                  [](const NamedPort& each) { return each.name.device; });
    if (port == ports_.end())
      port = ports_.insert(port, at_place(given->place, [&] { return find_port(*given, polling); }));
    port->directions.push_back(index);
    port->vlans.push_back(link.vlans[index % 2].value_or(0));
    port->is_trunk = port->is_trunk || link.vlans[index % 2] ||
                     std::ranges::count(topology.trunks, port->name.device, &Trunk::device) != 0;
    if (port->interface) usual_mtus_[index ^ 1U] = std::min(default_mtu, port->interface->mtu);
  }
  const std::vector<DirectionSettings> all = settings(topology);
  std::uint32_t buffers_allow = default_mtu;
  for (const DirectionSettings& own : all) {
    const std::uint32_t opposite = all[own.index ^ 1U].largest_mtu();
    // A port may lower the MTU of one direction only, and a node should not send frames that exceed it.
    const bool stated = topology.shaping_at(own.index ^ 1U).mtu || topology.shaping_at(own.index).mtu;
    const std::uint32_t least = own.hides_mtu() || all[own.index ^ 1U].hides_mtu() ? default_mtu : 0;
    interface_mtus_.push_back(
        {std::max({least, *own.shaping.mtu, stated ? *all[own.index ^ 1U].shaping.mtu : 0}),
         std::max({least, own.largest_mtu(), opposite})});
    largest_mtus_.push_back(std::max({default_mtu, own.largest_mtu(), opposite}));
    buffers_allow = std::max(buffers_allow, own.largest_mtu());
  }
  for (const NamedPort& port : ports_) {
    for (const std::uint32_t index : port.interface ? port.directions : std::vector<std::uint32_t>{}) {
      largest_mtus_[index ^ 1U] = std::min(buffers_allow, port.interface->mtu);
      if (const std::uint32_t mtu = all[index ^ 1U].largest_mtu(); mtu > port.interface->mtu) {
        throw InputError(
            port.place,
            fmt::format("the link's mtu is {0}, but that of {1} is only {2}; run 'ip link set {1} mtu {0}'",
                        mtu, port.interface->name, port.interface->mtu));
      }
    }
  }
}

std::size_t PortPlan::add_direction(const Topology& topology) {
  const auto index = static_cast<std::uint32_t>(usual_mtus_.size());
  const Link& link = topology.links[index / 2];
  const auto trunk_at = [&](std::uint32_t direction) {
    const std::string device = device_at(topology, direction);
    const auto port =
        std::ranges::find(ports_, device, [](const NamedPort& each) { return each.name.device; });
    if (port == ports_.end())
      throw InputError(link.place, fmt::format("'{}' is on {}, which is not running; start the network again",
                                               link.name, device));
    if (!port->is_trunk)
      throw InputError(link.place, fmt::format("{0} was started without VLANs, so it takes none now; start "
                                               "the network again with 'trunks: {{{0}: }}' in its topology",
                                               device));
    if (port->vlans.size() >= most_trunk_channels)
      throw InputError(link.place,
                       fmt::format("{} has had {} different links, which is the limit for one run", device,
                                   most_trunk_channels));
    return port;
  };
  const auto in = trunk_at(index);
  const auto out = trunk_at(index ^ 1U);
  const auto largest_at = [&](const NamedPort& port, std::uint32_t way) {
    std::uint32_t largest = 0;
    for (const std::uint32_t direction : port.directions) {
      if ((direction ^ way) < index) largest = std::max(largest, largest_mtus_[direction ^ way]);
    }
    return largest;
  };
  largest_mtus_.push_back(std::min(largest_at(*in, 0), largest_at(*out, 1)));
  usual_mtus_.push_back(usual_mtus_[out->directions.front() ^ 1U]);
  in->directions.push_back(index);
  in->vlans.push_back(link.vlans[index % 2].value_or(0));
  return static_cast<std::size_t>(in - ports_.begin());
}

bool PortPlan::NamedPort::goes_through_kernel() const {
  return interface || wraps_kernel_interface(name) || name.device.starts_with("net_tap");
}

std::optional<unsigned> PortPlan::NamedPort::numa_node() const {
  return name.kind == PortName::Kind::pci ? numa_node_of_pci_device(name.address()) : std::nullopt;
}

WorkerPlan PortPlan::plan_workers(const Topology& topology, Polling polling, bool is_recorded) const {
  CpuLayout cpu_layout{chosen_cpus(topology.dataplane), polling == Polling::busy, {}, numa_nodes_of_cpus()};
  for (const NamedPort& port : ports_) {
    cpu_layout.spins = cpu_layout.spins || !port.interface;
    if (const auto node = port.numa_node()) cpu_layout.port_nodes[port.name.device] = *node;
  }
  return linksmith::plan_workers(topology, settings(topology), cpu_layout, is_recorded);
}

ResourceNeeds PortPlan::needs(WorkerPlan workers) const {
  const std::size_t count = workers.placements.size();
  ResourceNeeds needs{std::move(workers), std::vector<std::uint32_t>(count)};
  for (const NamedPort& port : ports_) {
    if (port.interface) continue;
    const std::uint32_t in = port.directions.front();
    const std::vector<std::uint32_t>& receivers = needs.workers.workers_of[in];
    const std::vector<std::uint32_t>& senders = needs.workers.workers_of[in ^ 1U];
    std::set users(receivers.begin(), receivers.end());
    users.insert(senders.begin(), senders.end());
    const auto queues_each =
        static_cast<std::uint32_t>((needs.workers.queues.at(in) + receivers.size() - 1) / receivers.size());
    for (const std::uint32_t worker : users)
      needs.port_mbufs[worker] += queues_each * Device::mbufs_kept(port.name);
    needs.shares_buffers = needs.shares_buffers || shares_buffers(port.name);
    const auto is_same_device = [&](const std::string& text) {
      return text.starts_with(port.name.address());
    };
    if (port.name.kind == PortName::Kind::pci && std::ranges::none_of(needs.pci_devices, is_same_device))
      needs.pci_devices.push_back(port.name.text());
  }
  return needs;
}

std::vector<std::string> PortPlan::advice(const Topology& topology) const {
  constexpr BitRate kernel_rate{1'000'000'000};
  std::vector<std::string> advice;
  const std::vector<DirectionSettings> all = settings(topology);
  for (const NamedPort& port : ports_) {
    BitRate fastest{};
    for (const std::uint32_t in : port.goes_through_kernel() ? port.directions : std::vector<std::uint32_t>{})
      fastest = std::max({fastest, WorstCase(all[in]).top_rate(), WorstCase(all[in ^ 1U]).top_rate()});
    if (fastest <= kernel_rate) continue;
    advice.push_back(fmt::format(
        "{} goes through the kernel, which carries about {} of full-size frames and far less of small "
        "ones, so its link may not reach {}; for that, give DPDK the NIC by its PCI address",
        port.name.device, to_text(kernel_rate), to_text(fastest)));
  }
  return advice;
}

std::vector<std::unique_ptr<Port>> PortPlan::open(Resources& resources, const WorkerPlan& workers,
                                                  std::span<Endpoint> rx_endpoints) const {
  std::vector<std::shared_ptr<Device>> devices;
  devices.reserve(ports_.size());
  for (const NamedPort& named : ports_) {
    devices.push_back(named.interface ? nullptr : at_place(named.place, [&] {
      return std::make_shared<Device>(resources.eal(), named.name);
    }));
  }
  // A shard that receives must also be able to send, so all ports with an automatic number get the same
  // limit.
  std::uint32_t limit = most_workers;
  const auto count_of = [&](std::size_t port) {
    return workers.queues.count_at(ports_[port].directions.front());
  };
  for (std::size_t i = 0; i < ports_.size(); ++i) {
    const QueuePlan::Count count = count_of(i);
    const std::uint32_t most =
        count.is_automatic ? devices[i]->queues_up_to(count.queues, count.speed_per_queue) : count.queues;
    if (most < count.queues) limit = std::min(limit, std::bit_floor(most));
  }
  std::vector<std::unique_ptr<Port>> opened;
  for (const NamedPort& named : ports_) {
    std::vector<const MbufPool*> pools;
    for (const std::uint32_t worker : workers.workers_of[named.directions.front()])
      pools.push_back(&resources.mbufs(worker));
    const QueuePlan::Count count = count_of(opened.size());
    const std::uint32_t used = count.is_automatic ? std::min(count.queues, limit) : count.queues;
    opened.push_back(at_place(named.place, [&] { return open(named, devices[opened.size()], used, pools); }));
    for (std::uint32_t channel = 0; channel < named.directions.size(); ++channel)
      rx_endpoints[named.directions[channel]] = {opened.back().get(), channel};
  }
  return opened;
}

std::unique_ptr<Port> PortPlan::open(const NamedPort& named, const std::shared_ptr<Device>& device,
                                     std::uint32_t queues, std::span<const MbufPool* const> pools) const {
  std::uint32_t mtu = 0;
  for (const std::uint32_t direction : named.directions) mtu = std::max(mtu, interface_mtus_[direction].most);
  std::unique_ptr<Port> port = named.interface ? open_kernel_port(*named.interface, *pools.front())
                                               : std::make_unique<DevicePort>(device, mtu, queues, pools);
  return named.is_trunk ? make_trunk(std::move(port), named.vlans) : std::move(port);
}

void PortPlan::start(std::span<const std::unique_ptr<Port>> opened) const {
  for (std::size_t i = 0; i < ports_.size(); ++i) at_place(ports_[i].place, [&] { opened[i]->start(); });
}

std::vector<DirectionSettings> PortPlan::settings(const Topology& topology,
                                                  std::span<const Taps> taps) const {
  std::vector<DirectionSettings> all = settings_for(topology, taps);
  for (DirectionSettings& own : all) {
    own.use_usual_mtu(usual_mtus_[own.index]);
    if (largest_mtus_.empty() || own.largest_mtu() <= largest_mtus_[own.index]) continue;
    throw InputError(
        fmt::format("the ports of '{}' were set up for an mtu of at most {}; for {}, put that in the "
                    "topology and start it again",
                    topology.links[own.index / 2].id(), largest_mtus_[own.index], own.largest_mtu()));
  }
  return all;
}

std::uint64_t frames_missed_by(std::span<const std::unique_ptr<Port>> ports) {
  std::uint64_t all = 0;
  for (const auto& port : ports) {
    const PortLosses losses = port->losses();
    all += losses.missed + losses.full_rings;
  }
  return all;
}

}  // namespace linksmith::inline emulator
