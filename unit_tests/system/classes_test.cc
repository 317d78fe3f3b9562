// Classes, path MTU discovery and background load in running networks.
#include "support/frames.h"
#include "support/topologies.h"
#include "system/hosts.h"

namespace linksmith {
namespace {

using LiveClasses = Isolated;

// Pings are told apart by their DSCPs.
const std::string marked_classes = R"(rate: 100Mbit, flows: [
    {name: paris, match: {dscp: [ef, af11]}, rate: 10Mbit, delay: 30ms, flows: [{name: voice, match: {dscp: ef}, priority: 0}]},
    {name: rome, match: {dscp: af21}, delay: 60ms}])";
const std::string voice_tos = "0xb8";
const std::string paris_tos = "0x28";
const std::string rome_tos = "0x48";

double least_round_trip(const TestLab& lab, const std::string& tos) {
  return std::ranges::min(lab.round_trips("a", {"-Q", tos, "b"}));
}

bool is_answered(const TestLab& lab, const std::string& tos) {
  return outcome_of(lab.in("a", {"ping", "-c", "1", "-W", "1", "-Q", tos, "b"})).status == 0;
}

Json rule_in(const Json& stats, const std::string& name) {
  for (const Json& rule : stats.at("directions").at(0).at("flows")) {
    if (rule.at("name") == name) return rule;
  }
  return {};
}

TEST_F(LiveClasses, AreSetDownedAddedRemovedAndBypassedByName) {
  TestLab lab(one_link(marked_classes), {"--packet-log", "/dev/null"});
  EXPECT_NEAR(least_round_trip(lab, voice_tos), 70, 10);
  EXPECT_TRUE(contains(output_of(lab.ctl({"set", "wan/paris", "--delay", "10ms"})),
                       "wan/paris a->b: {match: {dscp: [ef, af11]}, name: paris, rate: 10Mbit, delay: 10ms"));
  EXPECT_NEAR(least_round_trip(lab, voice_tos), 30, 10);
  output_of(lab.ctl({"down", "wan/*/voice", "wan/rome"}));
  EXPECT_EQ(std::tuple(is_answered(lab, voice_tos), is_answered(lab, paris_tos), is_answered(lab, rome_tos)),
            std::tuple(false, true, false));
  EXPECT_EQ(rule_in(lab.stats(), "paris").at("dropped").at("down"), 1);
  EXPECT_TRUE(contains(output_of(lab.ctl({"stats", "wan/rome"})), "a->b (down)"));
  EXPECT_TRUE(rule_in(Json::parse(output_of(lab.ctl({"stats", "wan/rome", "--json"}))), "paris").is_null());
  output_of(lab.ctl({"up", "wan/*", "wan/*/*"}));
  output_of(lab.ctl({"bypass", "wan"}));
  EXPECT_LT(least_round_trip(lab, rome_tos), 20);
  output_of(lab.ctl({"bypass", "wan", "off"}));
  EXPECT_GE(least_round_trip(lab, rome_tos), 120);
  lab.stop();

  TestLab other(one_link(marked_classes));
  output_of(other.ctl({"add", "wan/lyon", "--match", "{dscp: af21}", "--delay", "20ms", "--before", "rome"}));
  EXPECT_NEAR(least_round_trip(other, rome_tos), 50, 10);
  output_of(other.ctl({"remove", "wan/lyon"}));
  EXPECT_GE(least_round_trip(other, rome_tos), 120);
  other.stop();
}

TEST_F(LiveClasses, ARefusedChangeLeavesAllAsItWasAndASavedFileHasWhatEventsSet) {
  TestLab lab(one_link(marked_classes) + "events: [{at: 0, link: wan/paris/voice, set: {loss: 1%}}]");
  const std::string before = output_of(lab.ctl({"save"}));
  EXPECT_TRUE(contains(before, "loss: 1%"));
  for (const auto& [arguments, message] : std::vector<std::pair<Words, std::string>>{
           {{"set", "wan/paris", "wan/rome", "--delay", "1ms", "--queue", "5"},
            "wan/rome: 'queue' belongs to a queue"},
           {{"down", "wan/paris", "wan/nice"}, "there is no rule 'wan/nice'"},
           {{"add", "wan/rome", "--match", "udp"}, "already a rule"},
           {{"add", "wan/nice", "--match", "{dcsp: ef}"}, "dscp"},
           {{"rewind", "wan/paris"}, "for a whole link"}}) {
    const Outcome outcome = outcome_of(lab.ctl(arguments));
    EXPECT_EQ(outcome.status, 2);
    EXPECT_TRUE(contains(outcome.errors, message));
  }
  EXPECT_EQ(output_of(lab.ctl({"save"})), before);
  EXPECT_EQ(lab.stop().at("change_count"), 0);
}

TEST_F(LiveClasses, ACaptureOfARuleHasOnlyItsFramesAndThoseOfTheRulesInIt) {
  TestLab lab(one_link(marked_classes));
  ASSERT_TRUE(is_answered(lab, "0"));
  for (const Words& side : {Words{}, Words{"--incoming"}}) {
    Running capture(lab.ctl(Words{"capture", "wan/paris", lab.files.path("paris.pcap"), "--forward"} + side));
    ASSERT_TRUE(capture.wait_for("capturing"));
    for (const std::string& tos : {voice_tos, rome_tos, paris_tos, std::string("0")})
      EXPECT_TRUE(is_answered(lab, tos));
    EXPECT_EQ(capture.interrupt().status, 0);
    std::vector<int> marks;
    for (const Stamped& frame : frames_in(content_of(lab.files.path("paris.pcap"))))
      marks.push_back(frame.bytes.at(15));
    EXPECT_EQ(marks, (std::vector{0xb8, 0x28}));
  }
  lab.stop();
}

TEST_F(LiveClasses, TheKernelLearnsThePathMtuFromIcmpAndNotFromABlackHole) {
  for (const std::string answer : {"icmp", "drop"}) {
    TestLab lab("ipv6: true\n" + one_link("forward: {mtu: 1300, too_big: " + answer + "}"));
    for (const char* const family : {"-4", "-6"}) {
      lab.round_trips("a", {family, "b"});
      const Words large{"ping", family, "-c", "1", "-W", "1", "-s", "1400", "b"};
      const Outcome first = outcome_of(lab.in("a", large));
      EXPECT_NE(first.status, 0);
      EXPECT_EQ(first.output.find("1300") != std::string::npos, answer == "icmp") << first.output;
      // Having learnt the MTU, the sender fragments.
      EXPECT_EQ(outcome_of(lab.in("a", large)).status == 0, answer == "icmp") << family;
    }
    EXPECT_EQ(direction_in(lab.stop(), "a", "b").at("too_big"), answer == "icmp" ? 2 : 0);
  }
}

TEST_F(LiveClasses, BackgroundLoadFillsTheQueueAndIsCountedApart) {
  TestLab lab(one_link("rate: 10Mbit, queue: 100ms, forward: {background: 30Mbit size 1000}"));
  const auto load = [&] { return lab.stats().at("directions").at(0).at("background"); };
  ASSERT_TRUE(eventually([&] { return load().at("dropped") != 0; }));
  EXPECT_NEAR(lab.stats().at("directions").at(0).at("queue").at("bytes"), 124'000, 1000);
  output_of(lab.ctl({"set", "wan", "--background", "off"}));
  ASSERT_TRUE(eventually([&] { return lab.stats().at("directions").at(0).at("queue").at("packets") == 0; }));
  EXPECT_LT(std::ranges::min(lab.round_trips("a", {"b"})), 20);
  const Json direction = direction_in(lab.stop(), "a", "b");
  EXPECT_EQ(direction.at("dropped").at("queue"), 0);
  EXPECT_EQ(direction.at("background").at("offered"),
            direction["background"]["sent"].get<int>() + direction["background"]["dropped"].get<int>());
}

}  // namespace
}  // namespace linksmith
