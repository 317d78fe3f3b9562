#include "engine/emulator.h"

#include <fmt/core.h>
#include <net/if.h>

#include <algorithm>

#include "base/machine.h"
#include "base/units.h"
#include "dataplane/device_port.h"
#include "dataplane/kernel_port.h"

namespace linksmith {
namespace {

// Routes and ports come in pairs; a route goes out at its partner's port.
std::size_t partner(std::size_t index) { return index ^ 1U; }

Interface usable_interface(const std::string& name) {
  Interface interface = find_interface(name);
  if (!interface.ethernet) throw InputError(fmt::format("'{}' is not an Ethernet interface", name));
  if (!interface.up) throw RunError(fmt::format("the interface {0} is down; run 'ip link set {0} up'", name));
  return interface;
}

}  // namespace

std::vector<Emulator::PortPlan> Emulator::plan_ports(const Topology& topology, Polling polling) {
  std::vector<PortPlan> plans;
  for (const LinkDirection& direction : topology.directions()) {
    const Link& link = direction.link();
    const auto& port = link.ports[direction.side()];
    if (!port) {
      throw InputError(link.place,
                       fmt::format("{}: '{}' has no port; to run the link, add one for each node, as in "
                                   "'ports: {{{}: eth1, {}: eth2}}'",
                                   link.name, direction.name().from, link.nodes[0], link.nodes[1]));
    }
    at_place(port->place, [&] {
      PortPlan plan{parse_port_name(port->value), port->place, std::nullopt};
      // An interface may have a name like a virtual device's.
      if (if_nametoindex(port->value.c_str()) != 0) plan.name.kind = PortName::Kind::kernel_interface;
      if (plan.name.kind == PortName::Kind::pci) check_pci_device(plan.name.device);
      if (plan.name.kind == PortName::Kind::kernel_interface)
        plan.interface = usable_interface(plan.name.device);
      if (polling == Polling::sleep && !plan.interface) {
        throw InputError(fmt::format("{} cannot wake a sleeping worker; use --poll busy", plan.name.device));
      }
      plans.push_back(plan);
    });
  }
  return plans;
}

std::vector<Route> Emulator::routes_between(const std::vector<PortPlan>& ports, const Topology& topology,
                                            std::span<const Taps> taps) {
  std::vector<Route> routes = routes_for(topology, taps);
  const std::vector<LinkDirection> directions = topology.directions();
  for (std::size_t i = 0; i < routes.size(); ++i) {
    const PortPlan& out = ports[partner(i)];
    if (!out.interface) continue;
    DirectionSettings& settings = routes[i].settings;
    if (!directions[i].shaping().mtu) settings.shaping.mtu = std::min(default_mtu, out.interface->mtu);
    if (settings.largest_mtu() > out.interface->mtu) {
      throw InputError(out.place,
                       fmt::format("the link's mtu is {0}, but that of {1} is only {2}; run "
                                   "'ip link set {1} mtu {0}'",
                                   settings.largest_mtu(), out.interface->name, out.interface->mtu));
    }
  }
  return routes;
}

ResourceNeeds Emulator::needs_of(const std::vector<PortPlan>& ports, bool verbose) {
  ResourceNeeds needs{.verbose = verbose};
  for (const PortPlan& port : ports) {
    if (!port.interface) needs.port_mbufs += DevicePort::mbufs_kept;
    if (port.name.kind == PortName::Kind::pci) needs.pci_devices.push_back(port.name.text());
  }
  return needs;
}

Emulator::Emulator(const Topology& topology, const EmulatorOptions& options)
    : topology_(topology),
      options_(options),
      plans_(plan_ports(topology, options.polling)),
      routes_(routes_between(plans_, topology, options.taps)),
      resources_(topology.dataplane, routes_, needs_of(plans_, options.verbose)) {
  for (std::size_t i = 0; i < plans_.size(); ++i) {
    ports_.push_back(at_place(plans_[i].place, [&] { return open_port(i); }));
    routes_[i].in.port = routes_[partner(i)].out.port = ports_.back().get();
  }
  worker_ = resources_.make_worker(routes_);
  for (std::size_t i = 0; i < plans_.size(); ++i) at_place(plans_[i].place, [&] { ports_[i]->start(); });
  started_ = machine_time();
  worker_->begin(started_);
  crew_.emplace(std::vector{shift()});
}

std::unique_ptr<Port> Emulator::open_port(std::size_t index) {
  const PortPlan& plan = plans_[index];
  if (plan.interface) return open_kernel_port(*plan.interface, resources_.mbufs());
  const std::uint32_t mtu =
      std::max(routes_[index].settings.largest_mtu(), routes_[partner(index)].settings.largest_mtu());
  return std::make_unique<DevicePort>(resources_.eal(), plan.name, mtu, resources_.mbufs());
}

Shift Emulator::shift() const {
  Shift sleeping{{worker_.get()}, resources_.cpus()};
  for (const auto& port : ports_) {
    if (const std::optional<int> descriptor = port->wake_descriptor())
      sleeping.wake_descriptors.push_back(*descriptor);
  }
  const bool can_sleep = sleeping.wake_descriptors.size() == ports_.size();
  return can_sleep && options_.polling != Polling::busy ? sleeping
                                                        : busy_shifts(sleeping.roles, sleeping.cpus).front();
}

RunResult Emulator::stop() {
  crew_.reset();
  RunResult result;
  result.duration = machine_time() - started_;
  result.started = started_;
  worker_->report(result);
  for (std::size_t i = 0; i < ports_.size(); ++i) {
    Accounts& accounts = result.directions[i].accounts;
    accounts.dropped(Drop::rx_missed) = ports_[i]->missed();
    accounts.received += accounts.dropped(Drop::rx_missed);
    if (ports_[i]->went_down())
      result.spoil(fmt::format("{} went down or was removed during the run", plans_[i].name.device));
  }
  result.memory = resources_.memory_use(*worker_);
  judge_run(result, topology_, options_.max_lateness);
  if (const Duration pause = worker_->longest_pause(); pause > options_.max_lateness * lateness_peak_factor) {
    result.spoil(
        fmt::format("the emulator ran late: it did not look at its ports for {}; give the worker an idle "
                    "CPU with --cores, or accept it with --max-lateness",
                    rounded_time(to_seconds(pause))));
  }

  worker_.reset();
  ports_.clear();
  result.memory.mbufs_lost = resources_.mbufs().in_use();
  if (result.memory.mbufs_lost != 0) {
    result.warnings.push_back(fmt::format(
        "a port's driver did not give back {} mbufs when it was closed; the figures are not affected",
        result.memory.mbufs_lost));
  }
  return result;
}

}  // namespace linksmith
