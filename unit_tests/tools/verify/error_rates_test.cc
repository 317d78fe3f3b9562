// How often a right network fails, and a wrong one passes, over thousands of seeds in virtual time. The
// limits are the 99.9th percentiles of the binomial distribution at the promised rates.
#include <iostream>

#include "core/statistics/hypothesis_tests.h"
#include "tools/verify/virtual_network.h"

namespace linksmith::verify {
namespace {

using namespace std::chrono_literals;

class ErrorRates : public VirtualVerifier {
 protected:
  // The runs with each verdict.
  std::array<int, verdict_names.size()> verdicts(const std::string& expected, const std::string& actual,
                                                 std::uint64_t runs) {
    const Expectation expectation(read_topology(scratch.write("expected.yaml", expected)));
    const Topology built = read_topology(scratch.write("actual.yaml", actual));
    std::array<int, verdict_names.size()> counts{};
    for (std::uint64_t seed = 0; seed < runs; ++seed) {
      VirtualNetwork network(built, seed, machine);
      const std::vector<Check> all = verify(expectation, network, verify_settings, [](auto...) {});
      ++counts.at(static_cast<std::size_t>(overall_verdict(all)));
      if (expected == actual && overall_verdict(all) == Verdict::fail)
        std::cout << "seed " << seed << ": " << findings(only(Verdict::fail, all)) << '\n';
    }
    std::cout << runs << " runs: " << counts[0] << " pass, " << counts[1] << " fail, " << counts[2]
              << " inconclusive\n";
    return counts;
  }

  static std::string star(int links, const std::string& keys, const std::string& first_more = "") {
    std::string text = "links:\n";
    for (int i = 0; i < links; ++i) {
      const std::string n = std::to_string(i);
      text.append("  l" + n)
          .append(": {between: [hub, n" + n)
          .append("], " + keys)
          .append(i == 0 ? first_more : "")
          .append("}\n");
    }
    return text;
  }

  static constexpr std::size_t passed = 0;
  static constexpr std::size_t failed = 1;
};

TEST_F(ErrorRates, ARightLinkFailsAtMostOnceInAThousand) {
  const std::string net = one_link("rate: 2Mbit, delay: 9ms, jitter: 500us, loss: 10%, queue: 20");
  const auto counts = verdicts(net, net, 3000);
  EXPECT_LE(counts[failed], 10);
  EXPECT_GE(counts[passed], 2970);
}

// At a rate that is high enough for so many runs to show it being broken.
TEST_F(ErrorRates, FalseAlarmsDoNotGrowWithTheNumberOfLinks) {
  verify_settings = {.alpha = 0.02, .tests = {Quantity::loss}};
  const std::string net = star(25, "rate: 100kbit, loss: 25%");
  EXPECT_LE(verdicts(net, net, 1000)[failed], 35);
}

TEST_F(ErrorRates, ADoubledLossIsCaught99TimesIn100) {
  verify_settings.tests = {Quantity::loss};
  // The rate is so low that it takes no more probes than it must.
  const std::string keys = "rate: 1Mbit, reverse: {state: down}, loss: ";
  EXPECT_GE(verdicts(one_link(keys + "1%"), one_link(keys + "2%"), 2000)[failed], 1980);
}

TEST_F(ErrorRates, ADoubledLossIsCaughtAmongManyLinksAndOnOneLegOfALan) {
  verify_settings.tests = {Quantity::loss};
  const std::string keys = "rate: 200kbit, loss: 10%";
  EXPECT_GE(verdicts(star(20, keys), star(20, keys, ", forward: {loss: 20%}"), 300)[failed], 297);
  const auto lan = [](const std::string& more) {
    return "lans: {lan: {rate: 1Mbit, up: {loss: 3%}, down: {loss: 3%}, members: {a: {" + more +
           "}, b: {}}}}";
  };
  EXPECT_GE(verdicts(lan(""), lan("down: {loss: 6%}"), 500)[failed], 495);
}

TEST_F(ErrorRates, ASlowTesterSendsFewerProbesAndStillCatchesADoubledLoss) {
  verify_settings.tests = {Quantity::loss};
  const std::string keys = "rate: 200kbit, reverse: {state: down}, loss: ";
  const std::string net = one_link(keys + "5%");
  const auto probes_sent = [&] {
    const Expectation expectation(read_topology(scratch.write("expected.yaml", net)));
    std::vector<double> counts;
    for (std::uint64_t seed = 0; seed < 21; ++seed) {
      VirtualNetwork network(expectation.topology(), seed, machine);
      const std::vector<Check> all = verify(expectation, network, verify_settings, [](auto...) {});
      counts.push_back(static_cast<double>(only(Verdict::pass, all).at(0).probes));
    }
    return median(counts);
  };
  const double of_a_fast_one = probes_sent();
  machine.reach = 1000;
  EXPECT_LT(probes_sent(), of_a_fast_one / 2);
  EXPECT_GE(verdicts(net, one_link(keys + "10%"), 2000)[failed], 1980);
  const auto counts = verdicts(net, net, 2000);
  EXPECT_LE(counts[failed], 8);
  EXPECT_GE(counts[passed], 1980);
}

TEST_F(ErrorRates, JitterBetweenStallsIsNotTakenForARate) {
  machine.stall = 4ms;
  verify_settings = VerifySettings::for_hosts();
  verify_settings.tests = {Quantity::bandwidth};
  for (const std::string keys : {"jitter: 2ms, queue: 30", "jitter: 1ms, jitter_reorders: true"}) {
    const auto net = [&](const char* rate) {
      return one_link(keys + ", delay: 10ms, reverse: {state: down}, rate: " + rate);
    };
    EXPECT_EQ(verdicts(net("100Mbit"), net("100Mbit"), 100)[failed], 0) << keys;
    EXPECT_EQ(verdicts(net("100Mbit"), net("102Mbit"), 100)[passed], 0) << keys;
  }
}

TEST_F(ErrorRates, AStallingMachineRaisesNoFalseAlarms) {
  const std::string net = "lans: {lan: {members: [a, b], rate: 5Mbit, delay: 9ms, loss: 10%, queue: 20}}";
  for (const bool foreign : {false, true}) {
    machine = {3ms, foreign};
    verify_settings = foreign ? VerifySettings::for_hosts() : VerifySettings{};
    EXPECT_LE(verdicts(net, net, 300)[failed], 3) << foreign;
  }
}

}  // namespace
}  // namespace linksmith::verify
