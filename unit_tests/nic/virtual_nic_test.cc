// PCI ports with several queues: `box_a` is a virtio NIC, and `box_b` a vmxnet3.
#include "nic/guest_nics.h"

namespace linksmith {
namespace {

using VirtualNics = Nics;

TEST_F(VirtualNics, ConnectionsSpreadOverTwoQueuesAndShareOnePattern) {
  Running run(box({"--queues", "2", "--delay", "20ms", "--rate", "100Mbit", "--pattern",
                   "{exact: 2%, length: 100, end: wrap}"}));
  ASSERT_TRUE(run.ready());
  const Json trial = Json::parse(output_of(
      linksmith({"bench", "--port", "ta", "--port", "tb", "--json", "--flows", "64", "--sizes", "imix",
                 "--tests", "fixed", "--rate", "200pps", "--trial", "5s", "--drain", "2s"})));
  EXPECT_NEAR(trial.at("fixed").at(0).at("loss").get<double>(), 0.02, 0.005) << trial["fixed"];
  const Json back =
      Json::parse(output_of(linksmith({"load", "--port", "tb", "--port", "ta", "--json", "--drain", "2s",
                                       "--rate", "100pps", "--count", "200"})));
  EXPECT_EQ(back["received"]["lost"], 4);
  const Json result = result_in(run.interrupt());
  for (const Json& direction : result["directions"]) {
    EXPECT_EQ(direction["workers"].size(), 2U);
    EXPECT_NEAR(direction["dropped"]["pattern"].get<double>(),
                direction["patterns"][0]["reached"].get<double>() / 50, 2);
  }
  // The host spreads the connections over virtio's queues. QEMU's vmxnet3 receives only on its first.
  for (const Json& worker : result["workers"]) EXPECT_GT(worker["received"], 100);
  EXPECT_EQ(result["ports"][0]["driver"], "net_virtio");
  EXPECT_EQ(result["ports"][0]["counts_losses"], false);
  EXPECT_EQ(result["ports"][1]["driver"], "net_vmxnet3");
  for (const Json& port : result["ports"]) EXPECT_EQ(port["queues"], 2);
}

TEST_F(VirtualNics, JumboFramesPass) {
  Running run(box({"--mtu", "9000", "--delay", "5ms"}));
  ASSERT_TRUE(run.ready());
  for (const auto& [from, to] : {std::pair{"ta", "tb"}, {"tb", "ta"}}) {
    const Json measured =
        Json::parse(output_of(linksmith({"load", "--port", from, "--port", to, "--json", "--drain", "2s",
                                         "--rate", "50pps", "--count", "100", "--size", "9018"})));
    EXPECT_EQ(measured["received"]["unique"], 100) << from;
  }
  EXPECT_EQ(result_in(run.interrupt())["valid"], true);
}

TEST_F(VirtualNics, ANumberOfQueuesThatVmxnet3CannotHaveIsRefused) {
  const Outcome outcome = outcome_of(box({"--queues", "3", "--duration", "1ms"}));
  EXPECT_EQ(outcome.status, 2);
  EXPECT_TRUE(contains(outcome.errors, "0000:81:00.0 cannot have 3 queues each way; it can have 2"));
}

}  // namespace
}  // namespace linksmith
