#include "runtime/emulator/emulator.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/machine.h"
#include "core/units.h"
#include "runtime/emulator/routes.h"
#include "runtime/lab/paths.h"

namespace linksmith::inline emulator {
namespace {

ResourceNeeds needs_of(const PortPlan& plan, const WorkerPlan& workers, bool has_lab,
                       const EmulatorOptions& options) {
  ResourceNeeds needs = plan.needs(workers);
  needs.verbose = options.verbose;
  needs.saves_memory = options.shares_machine;
  if (has_lab && std::ranges::max(needs.port_mbufs) == 0) needs.most_offered = fastest_lab_rate;
  return needs;
}

void advise_on_nic(Port& port, const PortPlan::NamedPort& named, const Topology& topology,
                   std::vector<std::string>& warnings) {
  if (!port.connected()) {
    warnings.push_back(fmt::format(
        "{} has no link after {}; check its cable and the other end. It is used as soon as it has one",
        named.name.device, to_text(link_up_timeout)));
  }
  const std::optional<BitRate> speed = port.speed();
  for (const std::uint32_t in : named.directions) {
    const LinkDirection out(topology.links[in / 2], 1 - in % 2);
    const Shaping& keys = out.shaping();
    const BitRate rate = keys.nominal_rate();
    const auto fits = [&](std::uint32_t length) {
      return Uint128{rate.bits_per_second} * wire_bytes(length) <=
             Uint128{speed->bits_per_second} * keys.charge(length);
    };
    if (!speed || fits(keys.mtu.value_or(ethernet_mtu) + std::uint32_t{ethernet_header_size})) continue;
    warnings.push_back(fmt::format(
        "{}: its rate of {} is more than the {} of {} can carry, so its queue would form in the "
        "NIC and make the run invalid; {}",
        out.name().text(), to_text(rate), to_text(*speed), named.name.device,
        rate <= *speed ? "give the link 'overhead: ethernet' to count what the wire adds to each frame"
                       : "lower the rate"));
  }
}

}  // namespace

Emulator::Emulator(const Topology& topology, std::vector<DirectionSettings> settings, const PortPlan& plan,
                   const WorkerPlan& workers, Lab* lab, const EmulatorOptions& options)
    : plan_(plan),
      workers_(workers),
      options_(options),
      routes_(routes_for(topology, std::move(settings))),
      resources_(topology.dataplane, routes_, needs_of(plan, workers, lab != nullptr, options)),
      rx_endpoints_(routes_.size()),
      warnings_(plan.advice(topology)) {
  warnings_.insert(warnings_.end(), workers.warnings.begin(), workers.warnings.end());
  open_ports(lab);
  join(topology, routes_);
  worker_set_ = resources_.make_worker_set(routes_);
  const std::vector<ThreadConfig> configs = thread_configs(*worker_set_);
  for (std::uint32_t number = 0; number < worker_set_->size(); ++number) {
    const WorkerPlacement& placement = workers.placements[number];
    worker_results_.push_back(
        {configs[number].wake_descriptors.empty() ? std::optional(placement.cpu) : std::nullopt,
         resources_.mbufs(number).numa_node(), placement.directions});
    std::vector<std::uint32_t> led = placement.directions;
    std::erase_if(led, [&](std::uint32_t index) { return workers.worker_of(index) != number; });
    if (options.probe_interval)
      probe_injectors_.emplace_back((*worker_set_)[number], routes_, led, *options.probe_interval);
  }
  routes_ = {};
  start_ports(topology);
}

// Stop the threads first: they poll the probe injectors, which are destroyed before the workers.
Emulator::~Emulator() {
  if (worker_set_) worker_set_->stop();
}

void Emulator::open_ports(Lab* lab) {
  ports_ = plan_.open(resources_, workers_, rx_endpoints_);
  for (std::uint32_t number = 0; lab != nullptr && number < workers_.placements.size(); ++number) {
    std::optional<std::span<const std::uint32_t>> channels;
    if (workers_.placements.size() > 1) channels = workers_.placements[number].directions;
    ports_.push_back(open_lab_port(number == 0 ? lab->open_hub() : lab->open_hub_again(),
                                   resources_.mbufs(number), channels, options_.lab_ring_slots));
  }
  losses_.resize(ports_.size());
}

void Emulator::join(const Topology& topology, std::span<Route> routes) const {
  join_routes(
      topology,
      [&](std::uint32_t end, std::uint32_t direction) {
        if (rx_endpoints_[end].port != nullptr) return rx_endpoints_[end];
        return Endpoint{ports_[plan_.ports().size() + workers_.worker_of(direction)].get(), end};
      },
      routes);
}

void Emulator::start_ports(const Topology& topology) {
  const std::vector<PortPlan::NamedPort>& named = plan_.ports();
  plan_.start(ports_);
  for (std::size_t i = named.size(); i < ports_.size(); ++i) ports_[i]->start();
  std::vector<Port*> nics;
  for (std::size_t i = 0; i < named.size(); ++i) {
    if (named[i].is_nic() && !nics.emplace_back(ports_[i].get())->connected())
      options_.tell(fmt::format("waiting for a link on {}", named[i].name.device));
  }
  require_carrier_control(topology, plan_, ports_);
  wait_for_carriers(nics);
  carriers_.emplace(topology, plan_, ports_);
  for (std::size_t i = 0; i < named.size(); ++i) {
    for (std::string& warning : ports_[i]->warnings()) warnings_.push_back(std::move(warning));
    if (named[i].is_nic()) advise_on_nic(*ports_[i], named[i], topology, warnings_);
  }
}

Emulator::Plans Emulator::plan_for(const Topology& topology) const {
  Plans plans{plan_, workers_, rx_endpoints_};
  while (plans.rx_endpoints.size() < 2 * topology.links.size()) {
    const std::size_t port = plans.ports.add_direction(topology);
    const std::vector<std::uint32_t>& directions = plans.ports.ports()[port].directions;
    plans.rx_endpoints.push_back({ports_[port].get(), static_cast<std::uint32_t>(directions.size() - 1)});
    plans.workers.add_direction(directions.front());
  }
  return plans;
}

void Emulator::add_links(Plans plans, const Topology& topology, std::vector<DirectionSettings> all) {
  const std::size_t first = rx_endpoints_.size();
  plan_ = std::move(plans.ports);
  workers_ = std::move(plans.workers);
  rx_endpoints_ = std::move(plans.rx_endpoints);
  std::vector<Route> routes = routes_for(topology, std::move(all));
  join(topology, routes);
  const auto added = std::span(routes).subspan(first);
  for (const Route& route : added) set_receiving(topology, route.settings.index, false);
  resources_.add_routes(*worker_set_, added, workers_);
  for (std::size_t number = 0; number < worker_results_.size(); ++number)
    worker_results_[number].directions = workers_.placements[number].directions;
  for (const Route& route : added) {
    if (ProbeInjector* const injector = probe_injector(route.settings.index))
      worker_set_->run_on(workers_.worker_of(route.settings.index),
                          [&](Time) { injector->add(route.settings); });
  }
}

void Emulator::set_receiving(const Topology& topology, std::uint32_t direction, bool receives) noexcept {
  const auto [port, channel] = rx_endpoints_[direction];
  port->set_channel(channel, topology.links[direction / 2].vlans[direction % 2].value_or(0), receives);
}

std::unique_ptr<WorkerSet> Emulator::make_scratch_workers(const Topology& topology) {
  std::vector<Route> routes = routes_for(topology, plan_.settings(topology));
  join(topology, routes);
  return resources_.make_worker_set(routes);
}

bool Emulator::is_lab_backlogged() const noexcept {
  return std::ranges::any_of(ports_, &Port::is_backlogged);
}

void Emulator::discard_waiting() noexcept {
  for (std::size_t i = 0; i < ports_.size(); ++i) {
    ports_[i]->discard_waiting();
    losses_[i] = LossTally(ports_[i]->losses());
  }
}

void Emulator::count_losses() noexcept {
  for (std::size_t i = 0; i < ports_.size(); ++i) losses_[i].note(ports_[i]->losses());
}

// A NIC's RX ring overflows within a millisecond when no worker polls it. Drops before the workers start or
// after they stop are therefore excluded from the run.
void Emulator::start() {
  std::vector<std::size_t> nics;
  for (std::size_t i = 0; i < plan_.ports().size(); ++i) {
    if (plan_.ports()[i].is_nic()) ports_[nics.emplace_back(i)]->discard_waiting();
  }
  std::vector<ThreadConfig> configs = thread_configs(*worker_set_);
  for (std::size_t i = 0; i < probe_injectors_.size(); ++i) configs[i].tasks.push_back(&probe_injectors_[i]);
  worker_set_->start(configs);
  for (std::uint32_t number = 0; number < worker_set_->size() && !nics.empty(); ++number)
    worker_set_->run_on(number, [](Time) {});
  for (const std::size_t i : nics) losses_[i] = LossTally(ports_[i]->losses());
}

void Emulator::add_probe_figures(RunResult& result) {
  // Bonferroni correction: a run has at most a 0.1% chance of a false alarm about any direction's loss.
  const double alpha = 0.001 / static_cast<double>(result.directions.size());
  ProbeWatch watch;
  for (DirectionResult& direction : result.directions) {
    worker_set_->run_on(worker_set_->number_of(direction.index),
                        [&](Time) { watch = probe_injector(direction.index)->watch(direction.index); });
    const ProbeStats& probes = direction.probes.emplace(watch.figures(alpha));
    if (probes.loss_is_off) {
      result.warnings.push_back(fmt::format("{}: probes show a loss of {}, and the topology says {}",
                                            direction.name.text(), rounded_percent(*probes.loss),
                                            rounded_percent(probes.expected_loss)));
    }
    if (probes.latency_is_off && probes.latency) {
      result.warnings.push_back(fmt::format("{}: probes show a latency of {}, and the topology says {}",
                                            direction.name.text(), rounded_time(*probes.latency),
                                            rounded_time(*probes.expected_latency)));
    }
  }
}

std::vector<Port*> Emulator::ports_of(std::uint32_t worker) const {
  std::vector<Port*> own;
  for (std::size_t i = 0; i < ports_.size(); ++i) {
    const std::size_t named = plan_.ports().size();
    if (worker == (i < named ? workers_.worker_of(plan_.ports()[i].directions.front()) : i - named))
      own.push_back(ports_[i].get());
  }
  return own;
}

std::vector<ThreadConfig> Emulator::thread_configs(const WorkerSet& worker_set) const {
  const bool spins = options_.polling == Polling::busy || !std::ranges::all_of(ports_, [](const auto& port) {
                       return port->wake_descriptor().has_value();
                     });
  std::vector<ThreadConfig> configs;
  for (std::uint32_t number = 0; number < worker_set.size(); ++number) {
    ThreadConfig& config =
        configs.emplace_back(ThreadConfig{{&worker_set[number]}, {workers_.placements[number].cpu}});
    if (spins) continue;
    config.cpus = resources_.cpus();
    config.shares_cpus = options_.shares_machine;
    config.wake_descriptors = {worker_set[number].control_calls().wake_descriptor()};
    for (const Port* const port : ports_of(number))
      config.wake_descriptors.push_back(port->wake_descriptor().value_or(-1));
  }
  return configs;
}

void Emulator::add_port_figures(RunResult& result) {
  const std::vector<PortPlan::NamedPort>& named = plan_.ports();
  for (std::size_t i = 0; i < named.size(); ++i) {
    const PortLosses& losses = losses_[i].total();
    PortResult& port = result.ports.emplace_back(
        PortResult{named[i].name.device, losses, ports_[i]->unknown_vlan_frames(),
                   named[i].directions.size() > 1, carriers_->losses(i), ports_[i]->abilities()});
    if (named[i].is_nic() && port.carrier_losses != 0)
      result.invalidate(fmt::format(
          "{} lost its carrier during the run, and no count has the packets that were on its cable then",
          port.name));
    if (port.shared) continue;
    if (port.abilities.tx_time == TimeSource::nic) {
      worker_set_->visit(std::array{named[i].directions[0] ^ 1U},
                         [&](Worker& worker, std::uint32_t index, Time) {
                           if (!worker.hands_over_early(index)) port.abilities.tx_time = TimeSource::software;
                         });
    }
    Accounts& in = result.directions[named[i].directions[0]].accounts;
    in.received +=
        (in.dropped(Drop::rx_missed) = losses.missed) + (in.dropped(Drop::rx_error) = losses.rx_errors);
    Accounts& out = result.directions[named[i].directions[0] ^ 1U].accounts;
    out.sent -= out.dropped(Drop::tx_error) = std::min(losses.tx_errors, out.sent);
  }
  if (ports_.size() == named.size()) return;
  PortResult& lab = result.ports.emplace_back(PortResult{"lab", {}, 0, true});
  for (std::size_t i = named.size(); i < ports_.size(); ++i) lab.losses.missed += losses_[i].total().missed;
}

void Emulator::judge(RunResult& result, const Topology& topology) {
  result.workers = worker_results_;
  std::vector<std::uint32_t> all(result.directions.size());
  std::iota(all.begin(), all.end(), 0U);
  worker_set_->visit(
      all,
      [&](Worker& worker, std::uint32_t index, Time) {
        result.workers[worker_set_->number_of(worker)].received += worker.state(index).accounts.received;
      },
      128);
  add_port_figures(result);
  check_run_validity(result, topology);
  if (!probe_injectors_.empty()) add_probe_figures(result);
  if (!options_.lateness || result.directions.empty()) return;
  const std::vector<LatenessLimit> limits = lateness_limits(result, topology, *options_.lateness);
  check_lateness(result, limits);
  judge_waits(result, std::ranges::min(limits, {}, [](const LatenessLimit& limit) {
                        return limit.most.max;
                      }).most.max);
}

void Emulator::judge_waits(RunResult& result, Duration allowed) const {
  RxRingWaits longest;
  for (std::uint32_t number = 0; number < worker_set_->size(); ++number) {
    worker_set_->run_on(number, [&](Time) {
      const RxRingWaits waits = (*worker_set_)[number].rx_ring_waits();
      longest = {std::max(longest.pause, waits.pause), std::max(longest.backlog, waits.backlog)};
    });
  }
  if (longest.pause > allowed) {
    result.invalidate(
        fmt::format("the emulator ran late: it did not look at its ports for {}; give the worker an idle "
                    "CPU with --cores, or accept it with --max-lateness",
                    rounded_time(to_seconds(longest.pause))));
  }
  if (longest.pause > options_.lateness->given.value_or(Duration::zero())) check_bunched_drops(result);
  if (longest.backlog > allowed + longest.pause) {
    result.invalidate(fmt::format(
        "the emulator was overloaded: for {} on end a port had more than it could take, so frames were "
        "delayed or held back before their link; offer less traffic, or use more --workers",
        rounded_time(to_seconds(longest.backlog))));
  }
}

RunResult Emulator::stop(const Topology& topology, Time began) {
  count_losses();
  worker_set_->stop();
  RunResult result;
  result.duration = machine_time() - began;
  result.started = began;
  worker_set_->report(result);
  for (std::size_t i = 0; i < plan_.ports().size(); ++i) {
    if (ports_[i]->went_down())
      result.invalidate(
          fmt::format("{} went down or was removed during the run", plan_.ports()[i].name.device));
  }
  result.memory = resources_.memory_use(*worker_set_);
  judge(result, topology);

  worker_set_.reset();
  ports_.clear();
  result.memory.mbufs_lost = resources_.mbufs_in_use();
  if (result.memory.mbufs_lost != 0) {
    result.warnings.push_back(fmt::format(
        "a port's driver did not give back {} mbufs when it was closed; the figures are not affected",
        result.memory.mbufs_lost));
  }
  return result;
}

}  // namespace linksmith::inline emulator
