// VLAN links that come and go on running ports, and that share a trunk's rate.
#include <fmt/format.h>

#include <thread>

#include "core/machine.h"
#include "support/frames.h"
#include "system/hosts.h"

namespace linksmith {
namespace {

// The box stands between two labs, each of which has a host for VLANs 10, 20 and 30.
class VlanLinks : public Isolated {
 protected:
  void SetUp() override {
    Isolated::SetUp();
    if (IsSkipped()) return;
    for (const std::string side : {"west", "east"}) {
      output_of({"ip", "link", "add", side, "up", "type", "veth", "peer", "name", side + "-lab"});
      output_of({"ip", "link", "set", side + "-lab", "up"});
      std::string text = "links:\n";
      for (const int vlan : {10, 20, 30})
        text += fmt::format("  v{0}: {{between: [w{0}, e{0}], ports: {{{1}{0}: {2}-lab}}, vlan: {0}}}\n",
                            vlan, side == "west" ? 'e' : 'w', side);
      (side == "west" ? west_ : east_).emplace(text, Words{}, side);
    }
  }
  void TearDown() override {
    if (IsSkipped()) return;
    for (std::optional<TestLab>* const lab : {&west_, &east_}) (*lab)->stop();
    for (const std::string side : {"west", "east"}) output_of({"ip", "link", "delete", side});
  }

  static std::string link(const std::string& name, int vlan, const std::string& keys) {
    return fmt::format(
        "  {}: {{between: [hq, branches], ports: {{hq: west, branches: east}}, vlan: {}, {}}}\n", name, vlan,
        keys);
  }
  double round_trip(int vlan) const {
    return std::ranges::min(west_->round_trips(fmt::format("w{}", vlan), {fmt::format("e{}", vlan)}));
  }
  Words ping(int vlan, const Words& options) const {
    return west_->in(fmt::format("w{}", vlan), Words{"ping", "-n", fmt::format("e{}", vlan)} + options);
  }
  bool is_answered(int vlan) const { return outcome_of(ping(vlan, {"-c", "1", "-W", "0.5"})).status == 0; }

  static Words names_in(const Json& result) {
    Words names;
    for (std::size_t i = 0; i < result.at("directions").size(); i += 2)
      names.push_back(result["directions"][i]["link"]);
    return names;
  }

  std::optional<TestLab> west_, east_;
};

TEST_F(VlanLinks, AreAddedAndRemovedWhileAnotherLosesNothing) {
  TestLab box("links:\n" + link("paris", 10, "delay: 10ms") + "trunks: {east: {rate: 100Mbit}}", {"--probe"},
              "box");
  EXPECT_NEAR(round_trip(10), 30, 10);
  Running steady(ping(10, {"-i", "0.005", "-c", "800", "-w", "100"}));
  EXPECT_FALSE(is_answered(20));
  output_of(box.ctl(
      {"add", "lyon", "--vlan", "20", "--delay", "20ms", "--flow", "{name: v, match: udp, priority: 0}"}));
  EXPECT_NEAR(round_trip(20), 50, 10);
  output_of(box.ctl({"set", "lyon", "--delay", "30ms"}));
  EXPECT_NEAR(round_trip(20), 70, 10);
  EXPECT_TRUE(contains(output_of(box.ctl({"stats", "lyon"})), "lyon/v"));
  EXPECT_TRUE(contains(output_of(box.ctl({"remove", "lyon"})), "lyon hq->branches: removed"));
  EXPECT_EQ(output_of(box.ctl({"set", "east", "--rate", "90Mbit", "--forward"})),
            "paris branches->hq: {delay: 10ms} on a trunk of 90Mbit\n");
  const Json probes = Json::parse(output_of(box.ctl({"stats", "east", "--json"})))["directions"][1]["probes"];
  EXPECT_EQ(probes["expected_latency_s"], 0.01);
  EXPECT_FALSE(is_answered(20));
  EXPECT_EQ(names_in(box.stats()), Words{"paris"});
  EXPECT_FALSE(contains(output_of(box.ctl({"save"})), "lyon"));
  output_of(box.ctl({"add", "lyon", "--vlan", "20"}));
  EXPECT_LT(round_trip(20), 20);

  box.files.write("net.yaml", "links:\n" + link("lyon", 30, "delay: 40ms") +
                                  link("paris", 10, "delay: 10ms") + link("nice", 20, "delay: 25ms") +
                                  "trunks: {east: {rate: 50Mbit}}");
  output_of(box.ctl({"reload"}));
  EXPECT_NEAR(round_trip(30), 90, 10);
  EXPECT_NEAR(round_trip(20), 60, 10);
  EXPECT_EQ(names_in(box.stats()), (Words{"paris", "lyon", "nice"}));
  EXPECT_TRUE(contains(output_of(box.ctl({"reload"})), "Changed 0 directions"));
  EXPECT_TRUE(steady.wait_for("800 received"));
  const Json result = box.stop();
  EXPECT_EQ(names_in(result), (Words{"paris", "lyon (2)", "lyon", "nice"}));
  for (const std::size_t index : {0U, 1U}) {
    const Json& direction = result["directions"][index];
    EXPECT_EQ(direction["received"], direction["sent"].get<int>() + direction["in_flight"].get<int>());
  }
}

TEST_F(VlanLinks, ARefusedLinkLeavesAllAsItWas) {
  TestLab box("links:\n" + link("paris", 10, "delay: 10ms"), {}, "box");
  const std::string before = output_of(box.ctl({"save"}));
  for (const auto& [arguments, message] : std::vector<std::pair<Words, std::string>>{
           {{"add", "paris", "--vlan", "20"}, "already a link 'paris'"},
           {{"add", "lyon", "--vlan", "10"}, "used twice with VLAN 10"},
           {{"add", "lyon", "--delay", "1ms"}, "give the link its --vlan"},
           {{"add", "lyon", "--vlan", "5000"}, "--vlan"},
           {{"add", "lyon", "--vlan", "20", "--port", "west", "--port", "north"}, "there is no port 'north'"},
           {{"add", "lyon", "--vlan", "20", "--mtu", "9000"}, "mtu of at most 1500"},
           {{"add", "lyon", "--vlan", "20", "--match", "udp"}, "this is for a rule"},
           {{"add", "paris/x", "--vlan", "20", "--match", "udp"}, "not for a rule"},
           {{"add", "east", "--vlan", "20"}, "is a port"},
           {{"remove", "paris"}, "the last link"},
           {{"remove", "paris", "--forward"}, "both directions"}}) {
    EXPECT_TRUE(contains(outcome_of(box.ctl(arguments)).errors, message));
    EXPECT_EQ(output_of(box.ctl({"save"})), before);
  }
  EXPECT_FALSE(is_answered(20));
  EXPECT_EQ(output_of(box.ctl({"set", "east", "--rate", "1Mbit", "--forward"})),
            "paris branches->hq: {delay: 10ms} on a trunk of 1Mbit\n");
  const Json result = box.stop();
  EXPECT_EQ(names_in(result), Words{"paris"});
  EXPECT_EQ(result["change_count"], 1);
}

TEST_F(VlanLinks, AReloadMovesALinkThatAnEventNamesToAnotherVlan) {
  const std::string rest =
      "events: [{at: 0, link: paris, set: {delay: 20ms}}]\nnodes: {hq: {address: 10.0.0.1/24}}";
  TestLab box("links:\n" + link("paris", 10, "") + rest, {}, "box");
  box.files.write("net.yaml", "links:\n" + link("paris", 20, "") + rest);
  output_of(box.ctl({"reload"}));
  EXPECT_NEAR(round_trip(20), 50, 10);
  EXPECT_FALSE(is_answered(10));
  EXPECT_TRUE(
      contains(outcome_of(box.ctl({"add", "lyon", "--vlan", "30"})).errors, "'hq' is on paris, lyon"));
  output_of(box.ctl({"set", "paris", "--flow", "{match: udp port 9, loss: 1%}"}));
  output_of(box.ctl({"reload"}));
  box.stop();
}

TEST(VlanLinksOnDevices, ShareTheirTrunkAndNeedOneToBeAdded) {
  const std::string plain =
      "links: {wan: {between: [a, b], ports: {a: net_null0, b: 'net_null1,no-rx=1'}, queue: 50}}\n";
  TestLab without(plain);
  EXPECT_TRUE(
      contains(outcome_of(without.ctl({"add", "lyon", "--vlan", "2"})).errors, "'trunks: {net_null0: }'"));
  EXPECT_TRUE(contains(outcome_of(without.ctl({"remove", "wan"})).errors, "a port and a VLAN at each end"));
  without.stop();

  // The new link has no frames but those of its load, which take three quarters of the trunk.
  TestLab box(plain + "trunks: {net_null0: , net_null1: {rate: 1Mbit}}");
  output_of(box.ctl({"add", "lyon", "--vlan", "2", "--weight", "3", "--background", "50Mbit"}));
  output_of(box.ctl({"set", "net_null1", "--rate", "20.48Mbit"}));
  const Json first = box.stats();
  std::this_thread::sleep_for(std::chrono::seconds(2));
  const Json second = box.stats();
  const auto gain = [&](const char* path) {
    const Json::json_pointer pointer(path);
    return second.at(pointer).get<double>() - first.at(pointer).get<double>();
  };
  EXPECT_NEAR(gain("/directions/0/sent") / gain("/duration_s"), 10'000, 500);
  box.stop();
}

TEST(VlanLinksOnDevices, AreSpreadLikeTheOthersOnTheirPorts) {
  if (allowed_cpus().size() < 2) GTEST_SKIP() << "two workers that spin need two CPUs";
  TestLab box("links: {wan: {between: [a, b], ports: {a: net_null0, b: net_null1}, vlan: 1, queues: 2}}");
  output_of(box.ctl({"add", "lyon", "--vlan", "2", "--delay", "1ms"}));
  EXPECT_EQ(box.stats()["directions"][2]["workers"].size(), 2U);
  EXPECT_TRUE(
      contains(outcome_of(box.ctl({"set", "net_null1", "--rate", "1Gbit"})).errors, "a trunk's rate"));
  output_of(box.ctl({"remove", "wan"}));
  EXPECT_EQ(box.stop()["directions"][0]["link"], "lyon");
}

}  // namespace
}  // namespace linksmith
