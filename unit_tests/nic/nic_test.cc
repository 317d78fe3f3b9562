// PCI ports on emulated Intel NICs. These run in the guest that `boot` starts.
#include <fcntl.h>
#include <sys/mman.h>

#include <csignal>
#include <fstream>

#include "nic/guest_nics.h"

namespace linksmith {
namespace {

void plug(const std::string& nic, bool in) {
  std::ofstream("/dev/ttyS1") << "set_link " << nic << (in ? " on" : " off") << '\n' << std::flush;
}

// Of the device control register: whether it obeys pause frames, and whether it sends them.
std::uint32_t pause_bits(const std::string& address) {
  const Descriptor file(open((folder_of(address) / "resource0").c_str(), O_RDONLY));
  void* const registers = mmap(nullptr, 4096, PROT_READ, MAP_SHARED, file.get(), 0);
  if (registers == MAP_FAILED) throw std::runtime_error("cannot map the NIC's registers");
  const std::uint32_t control = *static_cast<volatile std::uint32_t*>(registers);
  munmap(registers, 4096);
  return control >> 27U & 3U;
}

// This comes first, while the guest is as it booted.
TEST(Doctor, ItsCommandsMendWhatItFinds) {
  const auto problems = [] {
    std::vector<Json> found;
    const Json result = Json::parse(output_of(linksmith({"doctor", "--json", "--duration", "10ms"})));
    for (const Json& finding : result["findings"]) {
      if (finding["ok"] == false && std::set<Json>{"NIC", "huge pages", "IOMMU"}.contains(finding["topic"]))
        found.push_back(finding);
    }
    return found;
  };
  const Outcome unbound = outcome_of(box({"--duration", "1ms"}));
  EXPECT_EQ(unbound.status, 3);
  EXPECT_TRUE(contains(unbound.errors, "huge pages"));
  EXPECT_EQ(problems().size(), 4U + 2U);  // the NICs, and each node's huge pages
  for (const Json& problem : problems()) {
    for (const Json& command : problem["commands"])
      shell("sudo() { \"$@\"; }; " + command.get<std::string>());
  }
  EXPECT_EQ(problems(), std::vector<Json>{});
  EXPECT_EQ(result_in(outcome_of(box({"--duration", "1ms"})))["valid"], true);
}

TEST_F(Nics, PatternedTrafficCrossesTwoWorkersOnTheirNicsNodes) {
  Running run(box({"--workers", "2", "--delay", "20ms", "--rate", "10Gbit", "--pattern",
                   "{at: [3, 7, 20-25], length: 100, end: wrap}"}));
  ASSERT_TRUE(run.ready());
  EXPECT_EQ(pause_bits(tester_a), 3U);
  EXPECT_EQ(pause_bits(box_a) | pause_bits(box_b), 0U);
  // The frames are for no NIC's address, so they pass only in promiscuous mode.
  const Json measured = load({"--count", "2000", "--size", "imix", "--expect", "20ms"});
  EXPECT_EQ(measured["received"]["unique"], 2000 - 160);
  EXPECT_EQ(measured["latency_ns"]["early"], 0);
  const Json result = result_in(run.interrupt());
  EXPECT_EQ(result["directions"][0]["dropped"]["pattern"], 160);
  ASSERT_EQ(result["workers"].size(), 2U);
  for (const std::size_t i : {0U, 1U}) {
    EXPECT_EQ(result["workers"][i]["cpu"], i);
    EXPECT_EQ(result["workers"][i]["numa_node"], i);
  }
  EXPECT_TRUE(contains(result["warnings"].dump(), "its rate of 10Gbit is more than the 1Gbit of"));
  EXPECT_EQ(result["valid"], true);
}

TEST_F(Nics, JumboFramesComeOutWhole) {
  // The NIC fills at most 8 KiB of a buffer, so these arrive as chains.
  Running run(box({"--mtu", "9000", "--delay", "5ms", "--duplicate", "100%"}));
  ASSERT_TRUE(run.ready());
  shell(
      "ip netns add far; ip link set tb netns far up; ip -n far address add 192.0.2.2/24 dev tb; ip address "
      "add 192.0.2.1/24 dev ta");
  // The reply's checksum covers every byte, and ping compares them too.
  for (const char* const size : {"56", "8100", "8972"}) {
    const std::string output = output_of(
        {"ping", "-c", "3", "-w", "60", "-i", "0.2", "-M", "do", "-p", "a5c3", "-s", size, "192.0.2.2"});
    EXPECT_TRUE(contains(output, "DUP!"));
    EXPECT_FALSE(contains(output, "wrong data") || contains(output, "BAD CHECKSUM"));
  }
  shell("ip -n far link set tb netns 1; ip netns delete far");
  EXPECT_EQ(result_in(run.interrupt())["valid"], true);
}

TEST_F(Nics, ItWaitsForALinkAndSurvivesAFlap) {
  plug("nic4", false);
  Running run(box({}));
  ASSERT_TRUE(run.wait_for("waiting for a link"));
  plug("nic4", true);
  ASSERT_TRUE(run.ready());
  EXPECT_EQ(load({"--count", "200"})["received"]["lost"], 0);
  plug("nic4", false);
  ASSERT_TRUE(run.wait_for(std::string(box_b) + " has lost its carrier"));
  EXPECT_EQ(load({"--count", "200"})["received"]["lost"], 200);
  plug("nic4", true);
  ASSERT_TRUE(run.wait_for(std::string(box_b) + " has a carrier"));
  EXPECT_EQ(load({"--count", "200"})["received"]["lost"], 0);
  const Json result = result_in(run.interrupt());
  EXPECT_EQ(result["ports"][1]["carrier_losses"], 1);
  EXPECT_EQ(result["valid"], false);
  EXPECT_FALSE(contains(result["warnings"].dump(), "has no link"));
  // This driver has no way to drop its carrier.
  EXPECT_TRUE(contains(outcome_of(box({"--pass-carrier"})).errors, "is not one"));
}

class Probed : public Nics {
 protected:
  void SetUp() override {
    Nics::SetUp();
    for (const char* const address : {tester_a, tester_b}) set_driver(address, "vfio-pci");
  }

  // The tolerances suit an emulated CPU.
  Json verify(const std::string& keys, int status) const {
    const std::string net =
        files.write("net.yaml", std::string("links: {wan: {between: [a, b], ports: {a: '") + tester_a +
                                    "', b: '" + tester_b + "'}, " + keys + "}}");
    return verification_of({net, "--external", "--tests", "connectivity,latency,bandwidth,loss",
                            "--latency-tolerance", "3ms", "--bandwidth-tolerance", "5%"},
                           status);
  }

  Scratch files;
};

TEST_F(Probed, VerifyChecksTheKernelsNetem) {
  give_to_kernel(box_a, "ba");
  give_to_kernel(box_b, "bb");
  shell(
      "ip link add wire up type bridge mcast_snooping 0; for end in ba bb; do ip link set $end master wire;"
      "tc qdisc add dev $end root netem delay 30ms rate 2mbit loss 5%; done");
  EXPECT_EQ(checks_that("pass", verify("rate: 2Mbit, delay: 30ms, loss: 5%", 0)).size(), 8U);
  EXPECT_EQ(
      checks_that(
          "fail",
          verify("rate: 2Mbit, delay: 30ms, loss: 5%, forward: {delay: 20ms}, reverse: {loss: 15%}", 1)),
      (Names{"wan a->b latency", "wan b->a loss"}));
  shell("ip link delete wire");
}

TEST_F(Probed, VerifyChecksLinksmithAcrossCables) {
  Running run(box({"--rate", "2Mbit", "--delay", "30ms", "--loss", "5%"}));
  ASSERT_TRUE(run.ready());
  EXPECT_EQ(checks_that("pass", verify("rate: 2Mbit, delay: 30ms, loss: 5%", 0)).size(), 8U);
  const Json result = result_in(run.interrupt());
  EXPECT_EQ(result["valid"], true) << result["warnings"] << result["directions"];
}

// This comes last. QEMU does not clear the NIC's count of missed frames when it is read, so every later
// reading, in any run, finds those frames missed again.
class Overflow : public Nics {};

TEST_F(Overflow, WhatTheNicMissesIsInTheAccounts) {
  Running run(box({"--mtu", "9000", "--pattern", "{at: 1-2046}"}));
  shell("ip link set tb promisc on");
  ASSERT_TRUE(run.ready());
  kill(run.id(), SIGSTOP);
  // Each takes two of the ring's 4095 descriptors.
  output_of(linksmith({"load", "--port", "ta", "--send-only", "--rate", "500pps", "--count", "2500",
                       "--duration", "100s", "--size", "9018"}));
  kill(run.id(), SIGCONT);
  // Not by `ctl stats`, which would read the counter.
  EXPECT_TRUE(eventually([] { return content_of("/sys/class/net/tb/statistics/rx_packets") == "1\n"; }));
  const Json result = result_in(run.interrupt());
  // The run reads the counter as it ends, and once before that if its monitor wakes before the signal comes.
  const int missed = result["directions"][0]["dropped"]["rx_missed"];
  EXPECT_TRUE(missed == 2500 - 2047 || missed == 2 * (2500 - 2047)) << missed;
  EXPECT_EQ(result["directions"][0]["received"], 2047 + missed);
  EXPECT_TRUE(contains(result["warnings"].dump(), "(rx_missed)"));
  EXPECT_EQ(result["valid"], false);
}

}  // namespace
}  // namespace linksmith
