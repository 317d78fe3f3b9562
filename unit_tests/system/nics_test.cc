// The emulator on NICs that behave as real ones do. Frames come so slowly that no pause overflows a ring.
#include "system/test_nics.h"

namespace linksmith {
namespace {

class Nics : public OnTestNics {
 protected:
  static constexpr std::int64_t microsecond = 1000;

  static void expect_refusal(const Outcome& outcome, int status, const std::string& text) {
    EXPECT_EQ(outcome.status, status);
    EXPECT_NE(outcome.errors.find(text), std::string::npos) << outcome.errors;
  }
};

TEST_F(Nics, LossesThatOnlyAnXstatShowsAreCounted) {
  const Json result =
      result_in(forward("frames=1000,lose=100,as=mlx5_pci,losses=rx_phy_discard_packets", "", {}));
  EXPECT_EQ(result["directions"][0]["received"], 1000);
  EXPECT_EQ(result["directions"][0]["dropped"]["rx_missed"], 10);
  EXPECT_EQ(result["valid"], false);
  EXPECT_EQ(result["ports"][0]["counts_losses"], true);
}

TEST_F(Nics, FramesWithBadChecksumsThatAreForwardedAreNotBookedAsDropped) {
  for (const std::string driver : {"net_ixgbe", "net_ena"}) {
    const Json result = result_in(forward("frames=1000,checksums=1,as=" + driver, "", {}));
    EXPECT_EQ(result["directions"][0]["received"], 1000) << driver;
    EXPECT_EQ(result["directions"][0]["sent"], 1000);
    EXPECT_EQ(result["valid"], true) << result["warnings"];
  }
  const Json result = result_in(forward("frames=7,length=1600,as=net_ixgbe", "", {}));
  EXPECT_EQ(result["directions"][0]["dropped"]["rx_error"], 7);
}

TEST_F(Nics, ADriverThatCannotCountIsSaidToBeSoAndAFullRingInvalidatesTheRun) {
  const std::string driver = ",as=net_ixgbe_vf,losses=none,burst=32";
  const Outcome calm = forward("frames=1000" + driver, "", {});
  EXPECT_EQ(result_in(calm)["ports"][0]["counts_losses"], false);
  EXPECT_EQ(result_in(calm)["valid"], true);
  EXPECT_NE(calm.errors.find("trust on spoofchk off"), std::string::npos) << calm.errors;
  const Json flooded = result_in(forward("frames=9000,gap=0" + driver, "", {}));
  EXPECT_EQ(flooded["directions"][0]["received"], 4096);
  EXPECT_EQ(flooded["valid"], false);
  EXPECT_TRUE(warns(flooded, "cannot count")) << flooded["warnings"];
}

TEST_F(Nics, ALinkThatRestartsAfterFlowControlIsSetIsWaitedFor) {
  const Json result = result_in(forward("frames=1000,flap=1", "flap=1", {}));
  EXPECT_EQ(result["ports"][0]["carrier_losses"], 0);
  EXPECT_EQ(result["directions"][0]["sent"], 1000);
}

TEST_F(Nics, PauseFramesThatCannotBeTurnedOffAreWarnedOf) {
  const Outcome outcome = forward("as=net_ice,no_pause=1", "", {}, "10ms");
  EXPECT_NE(outcome.errors.find("could not be turned off on net_wire0"), std::string::npos) << outcome.errors;
  EXPECT_EQ(outcome.errors.find("could not be turned off on net_wire1"), std::string::npos);
}

TEST_F(Nics, JumboFramesPassWhateverRingsAndCallsTheDriverNeeds) {
  for (const std::string quirk :
       {"scatter_rings=4,as=net_bnxt", "rings=2,as=net_vmxnet3", "late_mtu=1,as=net_ena"}) {
    const Outcome outcome =
        forward("frames=500,gap=100000,length=9014," + quirk, quirk, {"--mtu", "9000", "--memory", "16MiB"});
    EXPECT_EQ(result_in(outcome)["directions"][0]["sent_bytes"], 500 * 9014) << quirk;
  }
}

TEST_F(Nics, EachOfThePortsAtOneAddressCanBeNamed) {
  const auto run = [](const std::string& second) {
    return outcome_of(with_driver({"run", "--json", "--duration", "400ms", "--max-lateness", "10s", "--port",
                                   "net_wire0,ports=2,frames=50", "--port", second}));
  };
  const Json result = result_in(run("net_wire0/2"));
  EXPECT_EQ(result["ports"][1]["port"], "net_wire0/2");
  for (const Json& direction : result["directions"]) EXPECT_EQ(direction["sent"], 50);
  expect_refusal(run("net_wire0/3"), 2, "there is no port net_wire0/3: net_wire0 has only 2");
}

TEST_F(Nics, SpeedAndFecBringUpALinkToAForcedPort) {
  const Outcome outcome =
      forward("frames=50,wire=25000,forced=1,needs_fec=1,speed=25Gbit,fec=rs", "", {}, "400ms");
  EXPECT_EQ(outcome.errors.find("no link"), std::string::npos) << outcome.errors;
  EXPECT_EQ(result_in(outcome)["directions"][0]["sent"], 50);
  expect_refusal(forward("speed=40Gbit", "", {}), 2, "net_wire0 cannot run at 40Gbit");
  expect_refusal(forward("speed=10Gbit,as=net_iavf", "", {}), 2, "only on its host");
  for (const std::string driver : {"as=net_bnxt,late_speeds=1", "as=net_i40e,wire=25000"})
    EXPECT_EQ(forward("speed=10Gbit," + driver, "", {}, "10ms").status, 0) << driver;
  expect_refusal(forward("fec=rs", "", {}), 2, "ethtool --set-fec");
  expect_refusal(forward("speed=25", "", {}), 2, "speed=25");
  expect_refusal(forward("fec=reed", "", {}), 2, "baser");
}

TEST_F(Nics, AQueueThatFormsInTheSendingRingShowsAsLateness) {
  // 1.2 Gbit/s for 200 ms. The link passes 1 Gbit/s of frames, which take 1.024 Gbit/s on the wire.
  const std::string load = "frames=30000,gap=6667,length=1000";
  const Words link{"--rate", "1Gbit", "--queue", "100"};
  const Outcome over = forward(load, "wire=1000", link);
  EXPECT_NE(over.errors.find("overhead: ethernet"), std::string::npos) << over.errors;
  std::vector<std::int64_t> waits;
  for (const Departure& frame : departures()) waits.push_back(frame.left - frame.arrived - 800 * microsecond);
  std::ranges::sort(waits);
  const auto median = static_cast<double>(waits.at(waits.size() / 2));
  EXPECT_GT(median, 1e6);
  EXPECT_GT(result_in(over)["directions"][0]["lateness_ns"]["p99"].get<double>(), 2e6);
  EXPECT_EQ(
      forward(load, "wire=1000", link + Words{"--overhead", "ethernet"}, "10ms").errors.find("can carry"),
      std::string::npos);
}

TEST_F(Nics, WithTheirTimeAPauseOfTheWorkerMovesNoDeparture) {
  // Two clocks with different drifts. A third of the frames are for a rule that makes the link keep a
  // calendar.
  const std::string in = "frames=30000,gap=20000,flows=3,stamps=1,ppm=80,pause=100";
  const std::string out = "waits=1,ppm=-50";
  const Words delay{"--delay", "1ms"};
  for (const Words& more :
       {Words{}, Words{"--flow", "{match: src port 1001, delay: 1ms, jitter_reorders: true, jitter: 1ns}"}}) {
    const Json result = result_in(forward(in, out, delay + more));
    EXPECT_EQ(result["ports"][0]["rx_time"], "nic");
    EXPECT_EQ(result["ports"][1]["tx_time"], "nic");
    const std::vector<std::int64_t> errors = errors_from(1000 * microsecond);
    ASSERT_GT(errors.size(), 3000U);
    EXPECT_GT(errors.front(), -microsecond / 2);
    EXPECT_LT(errors.back(), microsecond);
  }
  // The pauses take a thirtieth of the time, and without the NICs' time they show.
  const Json result = result_in(forward(in + ",timestamps=off", out + ",timestamps=off", delay));
  EXPECT_EQ(result["ports"][0]["rx_time"], "software");
  EXPECT_EQ(result["ports"][1]["tx_time"], "software");
  const std::vector<std::int64_t> errors = errors_from(1000 * microsecond);
  EXPECT_GT(errors.at(errors.size() * 99 / 100), 40 * microsecond);
}

TEST_F(Nics, ALinkThatCannotHandFramesOverEarlyIsSaidToBeTimedBySoftware) {
  const Json result =
      result_in(forward("frames=10,stamps=1", "waits=1",
                        {"--delay", "1ms", "--flow", "{match: tcp port 22, bypass: true}"}, "300ms"));
  EXPECT_EQ(result["ports"][1]["tx_time"], "software");
}

TEST_F(Nics, DropsThatPausesCauseMakeTheRunInvalid) {
  // Half the rate is offered, and each pause bunches 20 frames.
  const std::string in = "frames=5000,gap=50000,pause=1000";
  const Words limit{"--max-lateness", "500us"};
  for (const Words& link :
       {Words{"--rate", "20Mbit", "--queue", "5"}, Words{"--policer", "20Mbit burst 300B"}})
    EXPECT_TRUE(warns(result_in(forward(in, "", link + limit, "500ms")), "bunched packets")) << link[0];
  // These drops are the link's own: its queue takes half a second to drain.
  const Json result =
      result_in(forward(in, "", Words{"--rate", "1Mbit", "--queue", "1000"} + limit, "500ms"));
  EXPECT_GT(result["directions"][0]["dropped"]["queue"], 3000);
  EXPECT_FALSE(warns(result, "bunched packets"));
}

TEST_F(Nics, AFrameKeepsItsTimeThoughItIsSeenOnlyAfterItsLastBit) {
  // That is 12 us later. The link's own rate adds 120 us.
  forward("frames=3000,gap=200000,length=1500,wire=1000,stamps=1", "waits=1",
          {"--rate", "100Mbit", "--delay", "1ms"});
  const std::vector<std::int64_t> errors = errors_from(1120 * microsecond);
  EXPECT_NEAR(static_cast<double>(errors.at(errors.size() / 2)), 0, 500);
}

TEST_F(Nics, ArrivalsAreStampedOnThePtpClockOfIce) {
  // Frames of 100 bytes, 10 us apart, find a link of 100 Mbit/s idle only if their true times are known.
  const Json result = result_in(forward("frames=4000,length=100,stamps=1,ptp=1,as=net_ice,ppm=-70,pause=100",
                                        "", {"--rate", "100Mbit", "--delay", "1ms"}));
  EXPECT_EQ(result["ports"][0]["rx_time"], "nic");
  EXPECT_EQ(result["ports"][1]["tx_time"], "software");
  EXPECT_EQ(result["directions"][0]["sent"], 4000);
  EXPECT_LT(result["directions"][0]["queue_delay_ns"]["max"], 2 * microsecond);
  const Json stuck = result_in(forward("frames=10,stamps=1,ptp=1,as=net_ice,stuck=1", "", {}, "400ms"));
  EXPECT_EQ(stuck["ports"][0]["rx_time"], "software");
  EXPECT_EQ(stuck["directions"][0]["sent"], 10);
}

TEST_F(Nics, TheResultSaysHowLongANicMayHideAnArrival) {
  const Outcome outcome = outcome_of(
      with_driver({"run", "--duration", "10ms", "--port", "net_wire0,as=net_i40e", "--port", "net_wire1"}));
  EXPECT_NE(outcome.output.find("net_wire0: 1 queue; arrivals timed by software and up to 32us late"),
            std::string::npos)
      << outcome.output;
}

TEST_F(Nics, DpdksOwnWordsAreQuoted) {
  expect_refusal(forward("nonsense=1", "", {}), 2, "(DPDK: net_wire: a devarg is unknown)");
  const auto run = [](const std::string& eal) {
    return outcome_of(linksmith({"run", "--duration", "1ms", "--port", "net_null0", "--port", "net_null1",
                                 "--rate", "1Mbit", "-v", "--eal", eal}));
  };
  expect_refusal(run("--no-pci --help"), 2, "DPDK ended the program");
  const std::string said = run("--no-huge --no-pci -m 400").errors;
  for (const char* const option : {" --no-huge", " --no-pci", " -m "})
    EXPECT_EQ(said.find(option), said.rfind(option)) << said;
}

}  // namespace
}  // namespace linksmith
