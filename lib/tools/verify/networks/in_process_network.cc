#include "tools/verify/networks/in_process_network.h"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "core/machine.h"
#include "core/stop_signal.h"
#include "core/units.h"
#include "link/memory_need.h"
#include "model/topology/schedule.h"
#include "runtime/emulator/routes.h"

namespace linksmith::verify::inline networks {
namespace {

constexpr double probes_a_second = 2e6;

// However fast the links are, they hold no more than the tester can send.
ResourceNeeds wire_needs(std::span<const Route> routes, unsigned cpu, bool verbose) {
  Duration longest{};
  for (const Route& route : routes) longest = std::max(longest, WorstCase(route.settings).longest_latency());
  const auto offered = static_cast<std::uint64_t>(probes_a_second * to_seconds(longest) * 2 * kibibyte);
  // The wire is one port, and so has one worker.
  return {.workers = WorkerPlan::alone(routes.size(), cpu),
          .port_mbufs = {Wire::inward_slots + Wire::outward_slots},
          .shared_memory = gibibyte / 2 + offered,
          .verbose = verbose};
}

std::vector<Endpoint> channels_of(Port& port, std::span<const std::uint32_t> directions) {
  std::vector<Endpoint> endpoints;
  for (const std::uint32_t direction : directions) endpoints.push_back({&port, direction});
  return endpoints;
}

}  // namespace

InProcessNetwork::InProcessNetwork(const Topology& topology, bool verbose)
    : InProcessNetwork(topology, routes_for(topology), verbose) {}

InProcessNetwork::InProcessNetwork(const Topology& topology, const std::vector<Route>& routes, bool verbose)
    : topology_(topology),
      resources_(topology.dataplane, routes,
                 wire_needs(routes, chosen_cpus(topology.dataplane).back(), verbose)),
      wire_(std::make_unique<Wire>(resources_.eal(), resources_.mbufs())),
      tester_(channels_of(wire_->tester_end(), ends_.directions), resources_.mbufs()) {
  go_to({});
}

TesterCapabilities InProcessNetwork::capabilities() const {
  return {probes_a_second, probes_a_second, probes_a_second / 8, 10e9, false, false, true};
}

std::vector<StreamResult> InProcessNetwork::measure(std::span<const StreamPlan> plans) {
  const std::uint64_t overruns = wire_->tester_overruns();
  std::vector<StreamResult> results = tester_.measure(plans, resources_.cpus(), &worker());
  for (StreamResult& result : results)
    result.overrun = result.overrun || wire_->tester_overruns() != overruns;
  return results;
}

// Runs the worker for `time`, and then until it has emptied its port.
void InProcessNetwork::run_worker(Duration time) {
  const ThreadPool threads(spinning_threads(std::array<PollTask*, 1>{&worker()}, resources_.cpus()));
  for (const Time end = machine_time() + time;
       machine_time() < end || *wire_->tester_end().room() + 1 < Wire::inward_slots;) {
    throw_if_stopped();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

void InProcessNetwork::rewind(std::span<const EndId> out_of, std::span<const EndId> into, Duration rest) {
  run_worker(rest);
  for (const EndId end : out_of) worker().rewind(ends_.directions[end], machine_time());
  for (const EndId end : into) worker().rewind(ends_.directions[end] ^ 1U, machine_time());
}

void InProcessNetwork::go_to(Duration time) {
  if (worker_set_) retire_worker();
  wire_->empty();
  const Topology halted = frozen_at(topology_, time);
  std::vector<Route> routes = routes_for(halted);
  join_routes(
      halted, [&](std::uint32_t end, std::uint32_t) { return Endpoint{&wire_->emulator_end(), end}; },
      routes);
  worker_set_ = resources_.make_worker_set(routes);
  worker_set_->begin();
  Duration slowest{};
  for (std::size_t first = 0; first < ends_.on_lans.size(); first += Wire::inward_slots / 2) {
    tester_.announce(
        std::span(ends_.on_lans)
            .subspan(first, std::min<std::size_t>(Wire::inward_slots / 2, ends_.on_lans.size() - first)));
    run_worker({});
  }
  for (const EndId end : ends_.on_lans)
    slowest = std::max(slowest, topology_.shaping_at(ends_.directions[end]).delay);
  if (!ends_.on_lans.empty()) run_worker(slowest);
}

void InProcessNetwork::retire_worker() {
  RunResult result;
  worker_set_->report(result);
  for (const DirectionResult& direction : result.directions)
    memory_drops_ += direction.accounts.dropped(Drop::memory);
  worker_set_.reset();
}

std::vector<std::string> InProcessNetwork::close() {
  std::vector<std::string> warnings;
  const std::uint64_t budget = resources_.memory_use(*worker_set_).budget;
  retire_worker();
  if (memory_drops_ != 0) {
    warnings.push_back(
        fmt::format("{} probes were dropped because they found no room in the {} of memory; raise --memory",
                    memory_drops_, rounded_bytes(budget)));
  }
  wire_.reset();
  if (const std::uint32_t lost = resources_.mbufs().in_use(); lost != 0) {
    warnings.push_back(fmt::format("{} mbufs were not back in their pool at the end", lost));
  }
  return warnings;
}

}  // namespace linksmith::verify::inline networks
