#include "runtime/emulator/memory_plan.h"

#include "runtime/emulator/routes.h"
#include "support/refusal.h"
#include "support/topologies.h"

namespace linksmith {
namespace {

constexpr std::uint64_t footprint = 2368;

MemoryPlan plan_for(const std::string& text) {
  const Topology topology = topology_of(text);
  return plan_memory(routes_for(topology),
                     {topology.dataplane.memory, 8 * gibibyte, 4 * gibibyte, footprint});
}

TEST(MemoryPlan, FollowsRateTimesDelay) {
  // 125 MB in each direction. Frames of 42 bytes, at 72 bytes each, are the dearest.
  const MemoryPlan plan = plan_for(one_link("rate: 10Gbit, delay: 100ms, queue: 1000"));
  EXPECT_GT(plan.chunk_bytes, 250'000'000U / 42 * 72);
  EXPECT_LT(plan.chunk_bytes, 250'000'000U / 42 * 75);
  EXPECT_LT(plan_for(one_link("")).budget, 9 * mebibyte);
}

TEST(MemoryPlan, AnUnlimitedStepDoesNotSizeAQueueInTime) {
  EXPECT_LT(
      plan_for(one_link("queue: 200ms, patterns: [{effect: rate, values: '1=10Mbit,9=unlimited'}]")).budget,
      16 * mebibyte);
}

TEST(MemoryPlan, IsAGibibyteWithoutARate) { EXPECT_EQ(plan_for(one_link("delay: 1ms")).budget, gibibyte); }

TEST(MemoryPlan, AGivenBudgetIsTakenAsItIsAndAFrameCostsUnder128BytesOfIt) {
  const MemoryPlan plan = plan_for("memory: 64MiB\n" + one_link("rate: 400Gbit, delay: 60s"));
  EXPECT_EQ(plan.chunk_bytes + plan.held_mbufs * footprint, 64 * mebibyte);
  EXPECT_GT(plan.chunk_bytes / 16384 * 204, 64 * mebibyte / 128);
}

TEST(MemoryPlan, ManyLinksShareButOneThatCannotFitIsRefusedWithTheFigure) {
  std::string many = "links:\n";
  for (int i = 0; i < 50; ++i)
    many += "  l" + std::to_string(i) + ": {between: [a, b], rate: 10Gbit, delay: 100ms}\n";
  EXPECT_EQ(plan_for(many).chunk_bytes, 4 * gibibyte);
  const auto told = [](const std::string& text) {
    return refusal([&] { plan_for(text); }, ExitStatus::could_not_run);
  };
  EXPECT_TRUE(contains(told(one_link("rate: 400Gbit, delay: 1s")), "the link 'wan' needs 160."));
  std::string tables;
  for (int i = 0; i < 8; ++i) tables += "{at: 1, per_flow: true, max_flows: 4000000}, ";
  EXPECT_TRUE(contains(told(one_link("patterns: [" + tables + "]")), "tables of connections need 11."));
  EXPECT_TRUE(contains(told("memory: 16GiB\n" + one_link("")), "net.yaml:1: memory: 16 GiB is more than"));
}

TEST(MemoryPlan, ADefaultQueueGetsItsBdpWhereThereIsRoomAndRefusesNoLink) {
  // 125 MB in each delay line, and 250 MB in each queue.
  EXPECT_GT(plan_for(one_link("rate: 10Gbit, delay: 100ms")).chunk_bytes, 750'000'000U / 42 * 72);
  EXPECT_GT(plan_for(one_link("rate: 100Gbit, delay: 150ms")).chunk_bytes, 3'750'000'000U / 42 * 72);
  EXPECT_TRUE(contains(refusal([] { plan_for(one_link("rate: 100Gbit, delay: 150ms, queue: bdp")); },
                               ExitStatus::could_not_run),
                       "needs"));
}

}  // namespace
}  // namespace linksmith
