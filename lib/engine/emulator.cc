#include "engine/emulator.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/machine.h"
#include "base/units.h"
#include "dataplane/device_port.h"
#include "dataplane/kernel_port.h"
#include "dataplane/lab_port.h"
#include "dataplane/trunk_port.h"
#include "lab/paths.h"

namespace linksmith {
namespace {

ResourceNeeds needs_of(const PortPlan& plan, bool has_lab, bool verbose) {
  ResourceNeeds needs{.verbose = verbose};
  for (const PortPlan::NamedPort& port : plan.ports()) {
    if (!port.interface) needs.port_mbufs += DevicePort::mbufs_kept;
    if (port.name.kind == PortName::Kind::pci) needs.pci_devices.push_back(port.name.text());
  }
  if (has_lab && needs.port_mbufs == 0) needs.most_offered = fastest_lab_rate;
  return needs;
}

}  // namespace

Emulator::Emulator(const Topology& topology, std::vector<DirectionSettings> settings, const PortPlan& plan,
                   Lab* lab, const EmulatorOptions& options)
    : plan_(plan),
      options_(options),
      routes_(routes_for(topology, std::move(settings))),
      resources_(topology.dataplane, routes_, needs_of(plan, lab != nullptr, options.verbose)) {
  open_ports(routes_, lab, topology);
  worker_ = resources_.make_worker(routes_);
  routes_ = {};
  for (std::size_t i = 0; i < plan.ports().size(); ++i)
    at_place(plan.ports()[i].place, [&] { ports_[i]->start(); });
  if (lab != nullptr) ports_.back()->start();
}

void Emulator::open_ports(std::vector<Route>& routes, Lab* lab, const Topology& topology) {
  for (const PortPlan::NamedPort& named : plan_.ports()) {
    ports_.push_back(at_place(named.place, [&] { return open_port(named); }));
    for (std::uint32_t channel = 0; channel < named.directions.size(); ++channel)
      routes[named.directions[channel]].in = {ports_.back().get(), channel};
  }
  if (lab != nullptr) ports_.push_back(open_lab_port(lab->open_hub(), resources_.mbufs()));
  std::map<std::string, std::uint32_t> lans;
  for (std::uint32_t index = 0; index < routes.size(); ++index) {
    const Link& link = topology.links[index / 2];
    Endpoint& in = routes[index].in;
    if (index % 2 == link.node_count()) {
      in.channel = lans.emplace(link.name, lans.size()).first->second;
    } else if (in.port == nullptr) {
      in = {ports_.back().get(), index};
    }
    routes[index ^ 1U].out = in;
  }
}

std::unique_ptr<Port> Emulator::open_port(const PortPlan::NamedPort& named) {
  std::uint32_t mtu = 0;
  for (const std::uint32_t direction : named.directions)
    mtu = std::max(mtu, plan_.interface_mtus()[direction].most);
  std::unique_ptr<Port> port =
      named.interface ? open_kernel_port(*named.interface, resources_.mbufs())
                      : std::make_unique<DevicePort>(resources_.eal(), named.name, mtu, resources_.mbufs());
  return std::ranges::max(named.vlans) == 0 ? std::move(port) : make_trunk(std::move(port), named.vlans);
}

void Emulator::start() { crew_.emplace(std::vector{shift()}); }

Shift Emulator::shift() const {
  Shift sleeping{{worker_.get()}, resources_.cpus(), {worker_->errands().wake_descriptor()}};
  bool can_sleep = options_.polling != Polling::busy;
  for (const auto& port : ports_) {
    can_sleep = can_sleep && port->wake_descriptor();
    if (can_sleep) sleeping.wake_descriptors.push_back(*port->wake_descriptor());
  }
  return can_sleep ? sleeping : busy_shifts(sleeping.roles, sleeping.cpus).front();
}

void Emulator::judge(RunResult& result, const Topology& topology) {
  for (std::size_t i = 0; i < ports_.size(); ++i) {
    const PortPlan::NamedPort* const named = i < plan_.ports().size() ? &plan_.ports()[i] : nullptr;
    const std::uint64_t missed = ports_[i]->missed();
    const bool shared = named == nullptr || named->directions.size() > 1;
    result.ports.push_back(
        {named != nullptr ? named->name.device : "lab", missed, ports_[i]->strays(), shared});
    if (shared) continue;
    Accounts& accounts = result.directions[named->directions[0]].accounts;
    accounts.dropped(Drop::rx_missed) = missed;
    accounts.received += missed;
  }
  judge_run(result, topology, options_.max_lateness);
}

RunResult Emulator::stop(const Topology& topology, Time began) {
  crew_.reset();
  RunResult result;
  result.duration = machine_time() - began;
  result.started = began;
  worker_->report(result);
  for (std::size_t i = 0; i < plan_.ports().size(); ++i) {
    if (ports_[i]->went_down())
      result.spoil(fmt::format("{} went down or was removed during the run", plan_.ports()[i].name.device));
  }
  result.memory = resources_.memory_use(*worker_);
  judge(result, topology);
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
