#include "tools/verify/networks/port_network.h"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/emulator/carrier_watch.h"

namespace linksmith::verify::inline networks {
namespace {

ResourceNeeds tester_needs(const PortPlan& plan, const WorkerPlan& placement, bool verbose) {
  ResourceNeeds needs = plan.needs(placement);
  needs.verbose = verbose;
  return needs;
}

// The memory budget applies to an emulator, not to the tester.
DataplaneOptions without_memory(DataplaneOptions options) {
  options.memory.reset();
  return options;
}

}  // namespace

PortNetwork::PortNetwork(const Topology& topology, Duration latency_tolerance, bool verbose)
    : plan_(topology, Polling::busy),
      ends_(topology),
      placement_(WorkerPlan::alone(2 * topology.links.size(), chosen_cpus(topology.dataplane).front())),
      resources_(without_memory(topology.dataplane), {}, tester_needs(plan_, placement_, verbose)) {
  std::vector<Endpoint> rx_endpoints(2 * topology.links.size());
  ports_ = plan_.open(resources_, placement_, rx_endpoints);
  plan_.start(ports_);
  wait_for_carriers(ports_);

  std::vector<Endpoint> endpoints;
  for (EndId id = 0; id < ends_.ends.size(); ++id) {
    End& end = ends_.ends[id];
    const std::uint32_t direction = ends_.directions[id];
    if (Port* const port = endpoints.emplace_back(rx_endpoints[direction]).port) {
      end.interface = "the port " + topology.links[direction / 2].ports[direction % 2]->value;
      if (port->connected()) continue;
      end.state = End::State::missing;
      end.trouble = end.interface + " has no link";
    } else {
      end.state = End::State::out_of_reach;
      end.trouble = fmt::format("'{}' has no port on '{}'", end.node, end.network);
    }
  }
  // On a slow CPU every poll exceeds the usual pause threshold. A wide latency tolerance allows a higher one.
  tester_.emplace(std::move(endpoints), resources_.mbufs(),
                  std::max(PauseLog::usual_least, latency_tolerance * 3 / 40));
}

TesterCapabilities PortNetwork::capabilities() const {
  const bool through_kernel = std::ranges::any_of(plan_.ports(), &PortPlan::NamedPort::goes_through_kernel);
  return through_kernel ? TesterCapabilities{150e3, 100e3, 80e3, 500e6, false, true, false}
                        : TesterCapabilities{2e6, 2e6, 250e3, 1e9, false, true, false};
}

std::vector<StreamResult> PortNetwork::measure(std::span<const StreamPlan> plans) {
  // Avoid the last CPU, which an emulator on this machine would use.
  std::vector<unsigned> cpus = resources_.cpus();
  cpus.resize(cpus.size() > 2 ? 2 : 1);
  tester_->announce(ends_.on_lans);
  const std::uint64_t missed_before = frames_missed_by(ports_);
  std::vector<StreamResult> results = tester_->measure(plans, cpus, nullptr);
  const bool overrun = frames_missed_by(ports_) != missed_before;
  for (StreamResult& result : results) result.overrun = result.overrun || overrun;
  return results;
}

}  // namespace linksmith::verify::inline networks
