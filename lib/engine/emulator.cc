#include "engine/emulator.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/machine.h"
#include "base/units.h"
#include "dataplane/lab_port.h"
#include "lab/paths.h"

namespace linksmith {
namespace {

ResourceNeeds needs_of(const PortPlan& plan, bool has_lab, bool verbose) {
  ResourceNeeds needs = plan.needs();
  needs.verbose = verbose;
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
  open_ports(lab, topology);
  join_routes(topology, inlets_, routes_);
  worker_ = resources_.make_worker(routes_);
  if (options.probe_interval)
    trickle_ = std::make_unique<Trickle>(*worker_, routes_, *options.probe_interval);
  routes_ = {};
  for (std::size_t i = 0; i < plan.ports().size(); ++i)
    at_place(plan.ports()[i].place, [&] { ports_[i]->start(); });
  if (lab != nullptr) ports_.back()->start();
}

void Emulator::open_ports(Lab* lab, const Topology& topology) {
  inlets_.resize(2 * topology.links.size());
  ports_ = plan_.open(resources_.eal(), resources_.mbufs(), inlets_);
  if (lab != nullptr) ports_.push_back(open_lab_port(lab->open_hub(), resources_.mbufs()));
  missed_before_.resize(ports_.size());
  for (std::uint32_t index = 0; index < inlets_.size(); ++index) {
    if (inlets_[index].port == nullptr) inlets_[index] = {ports_.back().get(), index};
  }
}

std::unique_ptr<Worker> Emulator::make_understudy(const Topology& topology) {
  std::vector<Route> routes = routes_for(topology, plan_.settings(topology));
  join_routes(topology, inlets_, routes);
  return resources_.make_worker(routes);
}

std::uint64_t Emulator::missed() {
  std::uint64_t all = 0;
  for (const auto& port : ports_) all += port->missed();
  return all;
}

void Emulator::discard_waiting() noexcept {
  for (std::size_t i = 0; i < ports_.size(); ++i) {
    ports_[i]->discard_waiting();
    missed_before_[i] = ports_[i]->missed();
  }
}

void Emulator::start() {
  Shift shift = shift_for(*worker_);
  if (trickle_) shift.roles.push_back(trickle_.get());
  crew_.emplace(std::vector{shift});
}

void Emulator::add_probe_figures(RunResult& result) {
  // Of a run in which any direction's loss is wrongly called off.
  const double alpha = 0.001 / static_cast<double>(result.directions.size());
  ProbeWatch watch;
  for (DirectionResult& direction : result.directions) {
    const Errands::Errand copy = [&](Time) { watch = trickle_->watch(direction.index); };
    crew_ ? worker_->errands().run(copy) : copy({});
    const ProbeFigures& probes = direction.probes.emplace(watch.figures(alpha));
    if (probes.loss_is_off) {
      result.warnings.push_back(fmt::format("{}: probes show a loss of {}, and the topology says {}",
                                            direction.name.text(), rounded_share(*probes.loss),
                                            rounded_share(probes.expected_loss)));
    }
    if (probes.latency_is_off && probes.latency) {
      result.warnings.push_back(fmt::format("{}: probes show a latency of {}, and the topology says {}",
                                            direction.name.text(), rounded_time(*probes.latency),
                                            rounded_time(*probes.expected_latency)));
    }
  }
}

Shift Emulator::shift_for(Worker& worker) const {
  Shift sleeping{{&worker}, resources_.cpus(), {worker.errands().wake_descriptor()}};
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
    const std::uint64_t missed = ports_[i]->missed() - missed_before_[i];
    const bool shared = named == nullptr || named->directions.size() > 1;
    result.ports.push_back(
        {named != nullptr ? named->name.device : "lab", {missed}, ports_[i]->strays(), shared});
    if (shared) continue;
    Accounts& accounts = result.directions[named->directions[0]].accounts;
    accounts.dropped(Drop::rx_missed) = missed;
    accounts.received += missed;
  }
  judge_run(result, topology, options_.max_lateness);
  if (trickle_) add_probe_figures(result);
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
  if (const Duration pause = worker_->unseen_waits().pause;
      pause > options_.max_lateness * lateness_peak_factor) {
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
