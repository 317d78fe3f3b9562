#include "runtime/emulator/worker_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "core/units.h"
#include "link/memory_need.h"
#include "link/pipeline/shared_direction.h"
#include "model/topology/trunks.h"
#include "runtime/emulator/colocation.h"
#include "runtime/lab/lab_plan.h"

namespace linksmith::inline emulator {
namespace {

struct Group {
  std::vector<std::uint32_t> directions;
  std::uint32_t worker;  // as numbered in the topology; 0 if unassigned
};

// A union-find structure over directions. Each resulting group goes to a single worker.
class Groups {
 public:
  explicit Groups(const Topology& topology) {
    for (std::uint32_t index = 0; index < 2 * topology.links.size(); ++index) {
      groups_.push_back({{index}, topology.links[index / 2].workers[index % 2]});
      group_of_.push_back(index);
    }
  }

  // Merges the groups of two directions. Returns false if the topology assigns them to different workers.
  bool join(std::uint32_t one, std::uint32_t other) {
    Group* larger = &groups_[group_of_[one]];
    Group* smaller = &groups_[group_of_[other]];
    if (larger == smaller) return true;
    if (larger->worker != 0 && smaller->worker != 0 && larger->worker != smaller->worker) return false;
    if (larger->directions.size() < smaller->directions.size()) std::swap(larger, smaller);
    larger->worker = std::max(larger->worker, smaller->worker);
    for (const std::uint32_t index : std::exchange(smaller->directions, {})) {
      group_of_[index] = group_of_[larger->directions.front()];
      larger->directions.push_back(index);
    }
    return true;
  }

  std::vector<Group> list() const {
    std::vector<Group> all = groups_;
    std::erase_if(all, [](const Group& group) { return group.directions.empty(); });
    return all;
  }

 private:
  std::vector<Group> groups_;
  std::vector<std::uint32_t> group_of_;
};

class Planner {
 public:
  Planner(const Topology& topology, std::span<const DirectionSettings> settings, const CpuLayout& cpu_layout,
          bool is_recorded)
      : topology_(topology), settings_(settings), cpu_layout_(cpu_layout) {
    const auto& asked = topology.dataplane.workers;
    plan_.queues =
        plan_queues(topology, settings, asked ? asked->value : cpu_layout.cpus.size() - 1, is_recorded);
  }

  WorkerPlan plan() {
    Groups groups(topology_);
    for (const Colocation& tie : colocations_in(topology_, settings_)) {
      if (!groups.join(tie.one, tie.other))
        throw InputError(topology_.links[tie.other / 2].place, text_of(tie, topology_));
    }
    for (std::uint32_t index = 0; !topology_.dataplane.workers && index < settings_.size(); index += 2) {
      if (!is_worth_splitting(index)) groups.join(index, index + 1);
    }
    plan_.placements.resize(count_for(groups.list()));
    // Keep both directions of a link on one worker if that leaves no worker idle, so that any live
    // change works.
    Groups whole = groups;
    for (std::uint32_t index = 0; index < settings_.size(); index += 2) {
      if (node_at(index) == node_at(index + 1)) whole.join(index, index + 1);
    }
    assign_groups(workers_of_use(whole.list()) >= plan_.placements.size() ? whole.list() : groups.list());
    choose_cpus();
    return std::move(plan_);
  }

 private:
  std::uint32_t queues_of(const Group& group) const { return plan_.queues.at(group.directions.front()); }

  std::size_t workers_of_use(const std::vector<Group>& groups) const {
    std::set<std::uint32_t> named;
    std::size_t others = 0;
    for (const Group& group : groups)
      group.worker != 0 ? void(named.insert(group.worker)) : void(others += queues_of(group));
    return named.size() + others;
  }

  std::optional<unsigned> node_at(std::uint32_t direction) const {
    const auto node = cpu_layout_.port_nodes.find(device_at(topology_, direction));
    return node == cpu_layout_.port_nodes.end() ? std::nullopt : std::optional(node->second);
  }

  double load_of(std::uint32_t direction) const {
    const BitRate rate = WorstCase(settings_[direction]).top_rate();
    return static_cast<double>((rate.limited() ? rate : fastest_rate).bits_per_second);
  }

  // Whether one worker may be too slow for the link that has this forward direction.
  bool is_worth_splitting(std::uint32_t forward) const {
    constexpr double sure_load = 10e9;
    const std::array<std::uint32_t, 2>& named = topology_.links[forward / 2].workers;
    return named[0] != named[1] || plan_.queues.at(forward) > 1 || node_at(forward) != node_at(forward + 1) ||
           (cpu_layout_.spins && load_of(forward) + load_of(forward + 1) > sure_load);
  }

  std::size_t count_for(const std::vector<Group>& groups) {
    const std::size_t of_use = std::max<std::size_t>(workers_of_use(groups), 1);
    const auto& asked = topology_.dataplane.workers;
    // A lab gets one worker by default, since it shares the machine with its nodes' programs and other labs.
    std::size_t count =
        needs_lab(topology_) ? 1 : std::clamp<std::size_t>(cpu_layout_.cpus.size() - 1, 1, most_workers);
    // Whoever asks for queues wants them spread, even if that takes the last CPU.
    for (const Group& group : groups)
      count = std::max(count, std::min<std::size_t>(queues_of(group), cpu_layout_.cpus.size()));
    count = std::min<std::size_t>(asked ? asked->value : count, of_use);
    Place place = asked ? asked->place : Place{};
    for (const Link& link : topology_.links) {
      const std::uint32_t named = std::ranges::max(link.workers);
      if (asked && named > asked->value)
        throw InputError(link.place, fmt::format("there is no worker {}, since the run has only {} ({})",
                                                 named, asked->value, asked->place.text));
      if (named > of_use)
        throw InputError(
            link.place,
            fmt::format(
                "worker {} would leave another with nothing to carry; number them from 1, without gaps",
                named));
      if (named > count) std::tie(count, place) = std::pair(named, link.place);
    }
    if (asked && asked->value > count) {
      plan_.warnings.push_back(
          fmt::format("only {} of the {} workers can be used, since the directions cannot be divided further",
                      count, asked->value));
    }
    if (cpu_layout_.spins && count > cpu_layout_.cpus.size()) {
      throw InputError(place, fmt::format("{} workers that spin need a CPU each, and this run has {}", count,
                                          cpu_layout_.cpus.size()));
    }
    return count;
  }

  // Assigns the groups, fastest first, each to the least loaded workers on its NIC's NUMA node.
  void assign_groups(const std::vector<Group>& groups) {
    std::multimap<std::pair<bool, double>, const Group*, std::greater<>> in_order;
    for (const Group& group : groups) {
      double load = 0;
      for (const std::uint32_t index : group.directions) load += load_of(index);
      in_order.emplace(std::pair(group.worker != 0, load), &group);
    }
    plan_.workers_of.resize(settings_.size());
    std::vector<double> loads(plan_.placements.size());
    std::vector<std::uint32_t> workers(plan_.placements.size());
    std::iota(workers.begin(), workers.end(), 0U);
    for (const auto& [key, group] : in_order) {
      std::optional<unsigned> node;
      for (const std::uint32_t index : group->directions) node = node ? node : node_at(index);
      const auto cost = [&](std::uint32_t worker) {
        const std::optional<unsigned>& own = plan_.placements[worker].numa_node;
        return std::pair(node && own && own != node, loads[worker]);
      };
      std::vector<std::uint32_t> chosen = group->worker != 0 ? std::vector{group->worker - 1} : workers;
      std::ranges::stable_sort(chosen, {}, cost);
      chosen.resize(std::min<std::size_t>(chosen.size(), queues_of(*group)));
      for (const std::uint32_t worker : chosen) {
        WorkerPlacement& placement = plan_.placements[worker];
        loads[worker] += key.second / static_cast<double>(chosen.size());
        placement.numa_node = placement.numa_node ? placement.numa_node : node;
      }
      for (const std::uint32_t index : group->directions) plan_.workers_of[index] = chosen;
    }
    for (std::uint32_t index = 0; index < settings_.size(); ++index) {
      for (const std::uint32_t worker : plan_.workers_of[index])
        plan_.placements[worker].directions.push_back(index);
    }
  }

  // Assigns CPUs from the last one backwards. Workers with a NIC choose first, to get a CPU on its NUMA node.
  void choose_cpus() {
    std::vector<unsigned> free(cpu_layout_.cpus.rbegin(), cpu_layout_.cpus.rend());
    std::vector<WorkerPlacement*> unplaced;
    for (WorkerPlacement& placement : plan_.placements) {
      const auto near = std::ranges::find_if(free, [&](unsigned cpu) {
        return cpu_layout_.cpu_nodes.contains(cpu) && cpu_layout_.cpu_nodes.at(cpu) == placement.numa_node;
      });
      if (near == free.end()) {
        unplaced.push_back(&placement);
        continue;
      }
      placement.cpu = *near;
      free.erase(near);
    }
    for (std::size_t i = 0; i < unplaced.size(); ++i) {
      WorkerPlacement& placement = *unplaced[i];
      placement.cpu = i < free.size() ? free[i] : cpu_layout_.cpus.back();
      if (!placement.numa_node || !cpu_layout_.cpu_nodes.contains(placement.cpu)) continue;
      plan_.warnings.push_back(fmt::format(
          "the worker on CPU {} is slowed by a NIC on another NUMA node; add a CPU of node {} to --cores",
          placement.cpu, *placement.numa_node));
    }
  }

  const Topology& topology_;
  std::span<const DirectionSettings> settings_;
  const CpuLayout& cpu_layout_;
  WorkerPlan plan_;
};

}  // namespace

WorkerPlan WorkerPlan::alone(std::size_t directions, unsigned cpu) {
  WorkerPlan plan{{{cpu, {}, std::vector<std::uint32_t>(directions)}},
                  std::vector<std::vector<std::uint32_t>>(directions, {0})};
  std::iota(plan.placements[0].directions.begin(), plan.placements[0].directions.end(), 0U);
  return plan;
}

void WorkerPlan::add_direction(std::uint32_t like) {
  const std::vector<std::uint32_t> numbers = workers_of[like];
  for (const std::uint32_t number : numbers)
    placements[number].directions.push_back(static_cast<std::uint32_t>(workers_of.size()));
  workers_of.push_back(numbers);
}

void WorkerPlan::require_fit(const Topology& topology, std::span<const DirectionSettings> settings) const {
  if (placements.size() == 1) return;
  for (const DirectionSettings& own : settings) {
    const std::string obstacle = workers_of[own.index].size() > 1 ? pipeline::obstacle_to_spreading(own) : "";
    if (obstacle.empty()) continue;
    throw RunError(
        fmt::format("'{}' is spread over {} workers, and so cannot have {}; start the network again with one "
                    "queue for it",
                    topology.links[own.index / 2].id(), workers_of[own.index].size(), obstacle));
  }
  for (const Colocation& tie : colocations_in(topology, settings)) {
    // A shard's place in the list is the number of its queue at a port.
    if (tie.is_port ? workers_of[tie.one] == workers_of[tie.other]
                    : std::ranges::is_permutation(workers_of[tie.one], workers_of[tie.other]))
      continue;
    throw RunError("with this change, " + text_of(tie, topology) +
                   "; start the network again with it in the topology, or with --workers 1");
  }
}

WorkerPlan plan_workers(const Topology& topology, std::span<const DirectionSettings> settings,
                        const CpuLayout& cpu_layout, bool is_recorded) {
  return Planner(topology, settings, cpu_layout, is_recorded).plan();
}

}  // namespace linksmith::inline emulator
