#include "runtime/emulator/worker_plan.h"

#include <sstream>

#include "model/wiring.h"
#include "runtime/emulator/memory_plan.h"
#include "runtime/emulator/routes.h"
#include "support/refusal.h"
#include "support/topologies.h"

namespace linksmith {
namespace {

using ByDirection = std::vector<std::uint32_t>;

// Link N joins net_null(2N) and net_null(2N + 1), and is on line N + 2.
std::string on_ports(const std::vector<std::string>& keys) {
  std::ostringstream text;
  text << "links:\n";
  for (std::size_t i = 0; i < keys.size(); ++i)
    text << "  l" << i << ": {between: [a, b], ports: {a: net_null" << 2 * i << ", b: net_null" << 2 * i + 1
         << "}, " << keys[i] << "}\n";
  return text.str();
}

WorkerPlan workers_for(const std::string& text, const CpuLayout& cpu_layout = {{0, 1, 2, 3, 4, 5, 6, 7}}) {
  const Topology topology = topology_of(text);
  return plan_workers(topology, settings_for(topology), cpu_layout);
}

ByDirection leads_in(const WorkerPlan& plan) {
  ByDirection leads;
  for (const auto& workers : plan.workers_of) {
    EXPECT_EQ(workers.size(), 1U);
    leads.push_back(workers.front());
  }
  return leads;
}

TEST(WorkerPlan, QueuesFollowTheRateBetweenNicsAndSpreadOverTheWorkers) {
  using Workers = std::vector<ByDirection>;
  const auto between_nics = [](const std::string& keys) {
    return "links: {wan: {between: [a, b], ports: {a: '3b:00.0', b: '3b:00.1'}, " + keys + "}}";
  };
  EXPECT_EQ(workers_for(between_nics("rate: 10Gbit")).workers_of, (Workers{{0}, {1}}));
  EXPECT_EQ(workers_for(between_nics("rate: 25Gbit")).workers_of, (Workers{{0, 1, 2}, {3, 4, 5}}));
  EXPECT_EQ(workers_for(between_nics("rate: 25Gbit, aqm: pie")).workers_of, (Workers{{0}, {1}}));
  EXPECT_EQ(workers_for(between_nics("rate: 25Gbit, queues: 1")).workers_of, (Workers{{0}, {1}}));
  // One CPU is left over, and the two directions share the rest.
  EXPECT_EQ(workers_for(between_nics("rate: 100Gbit"), {{0, 1, 2, 3}}).workers_of,
            (Workers{{0, 1, 2}, {0, 1, 2}}));
  EXPECT_EQ(workers_for(on_ports({"rate: 100Gbit"})).workers_of, (Workers{{0}, {1}}));
  EXPECT_THROW(workers_for("queues: 2\n" + one_link("")), InputError);
  EXPECT_THROW(workers_for(on_ports({"queues: 2, worker: 1"})), InputError);
}

TEST(WorkerPlan, SpreadsDirectionsAndLeavesACpuOver) {
  EXPECT_EQ(leads_in(workers_for(on_ports({""}), {{0}})), (ByDirection{0, 0}));
  EXPECT_EQ(leads_in(workers_for(on_ports({""}), {{0, 1}})), (ByDirection{0, 0}));
  const WorkerPlan plan = workers_for(on_ports({""}));
  EXPECT_EQ(leads_in(plan), (ByDirection{0, 1}));
  EXPECT_EQ(plan.placements.at(0).cpu, 7U);
  EXPECT_EQ(plan.placements.at(1).cpu, 6U);
  EXPECT_EQ(leads_in(workers_for(on_ports({"rate: 5Gbit", "rate: 1Gbit"}))), (ByDirection{0, 0, 1, 1}));
  EXPECT_EQ(workers_for(one_link("")).placements.size(), 1U);  // a lab
  EXPECT_EQ(leads_in(workers_for("workers: 2\n" + one_link(""))), (ByDirection{0, 1}));
}

TEST(WorkerPlan, KeepsLinksWholeWhileThereAreEnoughAndBalancesTheirRates) {
  EXPECT_EQ(leads_in(workers_for(on_ports({"rate: 1Gbit", "rate: 10Gbit", "rate: 4Gbit", "rate: 6Gbit"}),
                                 {{0, 1, 2}})),
            (ByDirection{0, 0, 0, 0, 1, 1, 1, 1}));
}

TEST(WorkerPlan, WhatIsSharedStaysTogether) {
  const std::string trunk =
      "links:\n  x: {between: [a, b], ports: {a: net_null0, b: net_null1}, vlan: 1}\n"
      "  y: {between: [c, d], ports: {c: net_null0, d: net_null2}, vlan: 2}\n";
  EXPECT_EQ(leads_in(workers_for(trunk)), (ByDirection{0, 1, 0, 1}));
  EXPECT_EQ(workers_for("workers: 4\nlans: {l: {members: [a, b, c]}}").placements.size(), 1U);
  EXPECT_EQ(
      workers_for(on_ports({"forward: {patterns: [{driven: time, at: 3, start: link}]}"})).placements.size(),
      1U);
  const std::string trigger =
      "forward: {patterns: [{effect: trigger, values: 5=1, actions: {1: {link: l1, state: down}}}]}";
  EXPECT_EQ(leads_in(workers_for(on_ports({trigger, ""}))), (ByDirection{0, 1, 0, 0}));
  EXPECT_EQ(workers_for(on_ports({""}) + "events: [{at: 1s, link: l0, state: down}]").placements.size(), 2U);
}

TEST(WorkerPlan, FollowsTheTopologyOrSaysWhyNot) {
  EXPECT_EQ(leads_in(workers_for(on_ports({"worker: 2", "worker: {forward: 1, reverse: 2}"}), {{0, 1}})),
            (ByDirection{1, 1, 0, 1}));
  const auto why = [](const std::string& text) { return refusal([&] { workers_for(text, {{0, 1}}); }); };
  EXPECT_TRUE(contains(why("workers: 1\n" + on_ports({"worker: 2"})), "net.yaml:3: there is no worker 2"));
  EXPECT_TRUE(
      contains(why(on_ports({"worker: 2"})), "net.yaml:2: worker 2 would leave another with nothing"));
  EXPECT_TRUE(contains(why("workers: 3\n" + on_ports({"", ""})),
                       "net.yaml:1: workers: 3 workers that spin need a CPU each, and this run has 2"));
  EXPECT_TRUE(contains(
      why(on_ports({"worker: {forward: 1, reverse: 2}, patterns: [{driven: time, at: 3, start: link}]"})),
      "share a clock"));
  EXPECT_TRUE(contains(why(on_ports({"worker: 0"})), "from 1 to 64"));
  EXPECT_TRUE(contains(workers_for("workers: 5\n" + on_ports({""})).warnings.at(0), "only 2 of the 5"));
}

TEST(WorkerPlan, SitsOnTheNumaNodeOfItsNic) {
  CpuLayout cpu_layout{
      {0, 1, 2, 3}, true, {{"net_null0", 0}, {"net_null1", 1}}, {{0, 0}, {1, 0}, {2, 1}, {3, 1}}};
  const WorkerPlan plan = workers_for(on_ports({""}), cpu_layout);
  EXPECT_EQ(std::pair(plan.placements.at(0).cpu, plan.placements.at(0).numa_node),
            std::pair(1U, std::optional(0U)));
  EXPECT_EQ(std::pair(plan.placements.at(1).cpu, plan.placements.at(1).numa_node),
            std::pair(3U, std::optional(1U)));
  EXPECT_TRUE(plan.warnings.empty());
  cpu_layout.cpus = {2, 3};
  EXPECT_TRUE(contains(workers_for(on_ports({""}), cpu_layout).warnings.at(0), "add a CPU of node 0"));
}

TEST(WorkerPlan, EachWorkerGetsTheMemoryThatItsDirectionsNeed) {
  const auto parts_for = [](const std::string& text) {
    const Topology topology = topology_of("workers: 2\n" + text);
    const std::vector<Route> routes = routes_for(topology);
    const MemoryPlan whole =
        plan_memory(routes, {topology.dataplane.memory, 8 * gibibyte, 4 * gibibyte, 2368});
    std::vector<MemoryPlan> parts = split_among_workers(
        whole, routes, plan_workers(topology, settings_for(topology), {{0, 1}}).placements);
    EXPECT_LE(parts.at(0).budget + parts.at(1).budget, whole.budget);
    return parts;
  };
  const auto uneven = parts_for(on_ports({"rate: 10Gbit, delay: 100ms, reverse: {rate: 1Gbit}"}));
  EXPECT_GT(uneven[0].chunk_bytes, 125'000'000U / 49 * 80);
  EXPECT_GT(uneven[1].chunk_bytes, 12'500'000U / 49 * 80);
  EXPECT_LT(uneven[1].chunk_bytes, uneven[0].chunk_bytes / 8);
  EXPECT_GT(parts_for(on_ports({"delay: 1ms, reverse: {rate: 1Mbit}"}))[0].chunk_bytes, 767 * mebibyte);
  EXPECT_GE(parts_for("memory: 16MiB\n" + on_ports({"delay: 1s, forward: {rate: 10Gbit}"}))[0].chunk_bytes,
            3 * mebibyte);
  // Just short of what they need, the busy one still gets nearly all.
  EXPECT_GT(
      parts_for("memory: 250MiB\n" + on_ports({"rate: 10Gbit, delay: 100ms, reverse: {rate: 10Mbit}"}))[0]
          .chunk_bytes,
      175 * mebibyte);
}

}  // namespace
}  // namespace linksmith
