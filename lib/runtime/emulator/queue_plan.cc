#include "runtime/emulator/queue_plan.h"

#include <fmt/format.h>
#include <net/if.h>

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <cmath>
#include <map>

#include "link/memory_need.h"
#include "link/pipeline/shared_direction.h"
#include "model/topology/port_name.h"
#include "runtime/emulator/colocation.h"

namespace linksmith::inline emulator {
namespace {

// What one worker is sure to carry between NICs, even in the shortest frames.
constexpr double rate_per_queue = 10e9;

// Whether both ends of the link have ports that pass `test`.
bool has_ports(const Link& link, bool (*test)(const PortName&)) {
  return std::ranges::all_of(link.ports, [&](const auto& port) {
    return port && if_nametoindex(port->value.c_str()) == 0 && test(parse_port_name(port->value));
  });
}

// Says why the link cannot have several queues. Empty if it can.
std::string obstacle_in(const Link& link, std::span<const DirectionSettings> directions, bool is_recorded) {
  if (!has_ports(link, [](const PortName& name) { return name.kind != PortName::Kind::kernel_interface; }))
    return "it needs a NIC or a DPDK virtual device at each end";
  if (std::ranges::max(link.workers) != 0) return "it names its worker";
  if (is_recorded) return "--record cannot repeat which queue's packet came first";
  for (const DirectionSettings& own : directions) {
    if (const std::string what = pipeline::obstacle_to_spreading(own); !what.empty())
      return fmt::format("it has {}, which needs all of its packets on one worker", what);
  }
  return "";
}

std::vector<std::vector<std::size_t>> tied_links(const Topology& topology,
                                                 std::span<const DirectionSettings> settings) {
  boost::disjoint_sets_with_storage<> sets(topology.links.size());
  for (const Colocation& tie : colocations_in(topology, settings))
    sets.union_set(std::size_t{tie.one} / 2, std::size_t{tie.other} / 2);
  std::map<std::size_t, std::vector<std::size_t>> by_root;
  for (std::size_t link = 0; link < topology.links.size(); ++link)
    by_root[sets.find_set(link)].push_back(link);
  std::vector<std::vector<std::size_t>> all;
  all.reserve(by_root.size());
  for (auto& [root, links] : by_root) all.push_back(std::move(links));
  return all;
}

// The queues that the busier way through these links needs. A direction without a rate asks for none.
double queues_for_rates(std::span<const std::size_t> links, std::span<const DirectionSettings> settings) {
  std::array<double, 2> rates{};
  for (const std::size_t link : links) {
    for (const std::size_t side : {0U, 1U})
      rates[side] += static_cast<double>(WorstCase(settings[2 * link + side]).top_rate().bits_per_second);
  }
  return std::max(1.0, std::ceil(std::ranges::max(rates) / rate_per_queue));
}

}  // namespace

QueuePlan plan_queues(const Topology& topology, std::span<const DirectionSettings> settings,
                      std::size_t workers, bool is_recorded) {
  QueuePlan plan{std::vector<QueuePlan::Count>(topology.links.size())};
  const auto& usual = topology.dataplane.queues;
  std::vector<std::pair<std::vector<std::size_t>, double>> automatic;
  double wanted = 0;
  for (std::vector<std::size_t>& links : tied_links(topology, settings)) {
    const Link* asking = nullptr;
    for (const std::size_t index : links) {
      const Link& link = topology.links[index];
      if (link.queues != 0 && asking != nullptr && link.queues != asking->queues) {
        throw InputError(
            link.place,
            fmt::format(
                "'{}' and '{}' share a port, a trigger or a clock, so they need the same number of queues",
                asking->id(), link.id()));
      }
      if (link.queues != 0) asking = &link;
    }
    const std::uint32_t queues = asking != nullptr ? asking->queues : usual ? usual->value : 0;
    bool can_follow_rate = queues == 0;
    for (const std::size_t index : links) {
      const Link& link = topology.links[index];
      plan.by_link[index].queues = std::max(queues, 1U);
      can_follow_rate = can_follow_rate && has_ports(link, is_nic);
      if (queues <= 1 && !can_follow_rate) continue;
      const std::string obstacle = obstacle_in(link, settings.subspan(2 * index, 2), is_recorded);
      if (!obstacle.empty() && queues > 1) {
        throw InputError(asking != nullptr ? asking->place : usual->place,
                         fmt::format("'{}' cannot have {} queues: {}", link.id(), queues, obstacle));
      }
      can_follow_rate = can_follow_rate && obstacle.empty();
    }
    if (!can_follow_rate) continue;
    const double own = queues_for_rates(links, settings);
    automatic.emplace_back(std::move(links), own);
    wanted += own;
  }
  // If CPUs are short, the two ways of a link share their workers.
  const double share = std::min(
      1.0, static_cast<double>(std::min<std::size_t>(workers, most_workers)) / std::max(wanted, 1.0));
  for (const auto& [links, own] : automatic) {
    for (const std::size_t index : links)
      plan.by_link[index] = {static_cast<std::uint32_t>(std::max(1.0, std::floor(own * share + 1e-9))), true};
  }
  return plan;
}

}  // namespace linksmith::inline emulator
