// What is called valid must be, and what was finished must outlast a kill.
#include <csignal>

#include "support/packets.h"
#include "system/matrices.h"

namespace linksmith {
namespace {

class Validity : public Isolated, public MatrixRun {
 protected:
  Outcome shell(const std::string& script) const { return outcome_of(shell_in(files.path("."), script)); }

  static constexpr const char* far_link = "links: {wan: {between: [a, b], rate: 10Mbit, delay: 5ms}}\n";
};

TEST_F(Validity, OutputThatIsLostFailsWithoutStrict) {
  files.write("in.pcap", capture_of(std::vector(10, Stamped{0, ip_frame({})})));
  for (const std::string command :
       {"replay --in in.pcap -o out.pcap --json --capture /dev/full",
        "replay --in in.pcap -o out.pcap --json --loss 100% --packet-log /dev/full",
        "run --port net_null0 --port net_null1 --rate 1Mbit --duration 200ms --max-lateness 5s --json "
        "--capture /dev/full"}) {
    const Outcome outcome = shell("linksmith " + command);
    EXPECT_EQ(outcome.status, 3) << command << outcome.errors;
    EXPECT_EQ(Json::parse(outcome.output)["valid"], false) << command;
  }
}

TEST_F(Validity, AStartCommandThatDiesSpoilsTheRunAndOneThatIsStoppedDoesNot) {
  TestLab sound(std::string(far_link) + "nodes: {a: {start: [sleep, 100]}, b: {start: ['true']}}",
                {"--max-lateness", "5s"});
  EXPECT_EQ(sound.stop()["valid"], true);
  TestLab lab(std::string(far_link) + "nodes: {a: {start: [sh, -c, 'sleep 0.2; exit 7']}}",
              {"--max-lateness", "5s"});
  EXPECT_TRUE(eventually([&] { return lab.stats()["valid"] == false; }));
  EXPECT_TRUE(contains(lab.stop()["warnings"].dump(), "status 7"));
}

TEST_F(Validity, AnNsCommandThatIsLeftOutSpoilsRunsAndVerdicts) {
  files.write("in.pcap", capture_of({{0, ip_frame({})}}));
  files.write(
      "x.ns",
      "set ns [new Simulator]\nset a [$ns node]\nset b [$ns node]\n$ns duplex-link $a $b 1Mb 1ms DropTail\n"
      "$ns rtmodel Exponential {1 1} $a $b\n$ns run\n");
  for (const std::string command :
       {"replay x.ns --strict --in in.pcap -o out.pcap", "verify x.ns --tests connectivity"}) {
    const Outcome outcome = shell("linksmith " + command);
    EXPECT_EQ(outcome.status, 3) << command;
    EXPECT_TRUE(contains(outcome.output + outcome.errors, "rtmodel (line 5)"));
  }
}

TEST_F(Validity, ACommandThatRanOutsideTheLabIsToldHowToGetIn) {
  EXPECT_TRUE(contains(shell("linksmith run --delay 1ms -- true").errors, "linksmith exec a -- true"));
  EXPECT_FALSE(
      contains(shell("linksmith run --delay 1ms -- linksmith exec a -- ping -c 1 b").errors, "outside"));
}

TEST_F(Validity, RulesAreCountedEverywhereAndTopFitsEightyColumns) {
  output_of({"ip", "link", "set", "lo", "up"});
  TestLab lab(
      "links: {a-rather-long-name-of-a-link: {between: [the-first-long-node, the-second-long-node], rate: "
      "10Mbit,\n"
      "  flows: [{name: pings, match: icmp and dst host the-second-long-node, patterns: [{at: 1}]}]}}",
      {"--probe", "--max-lateness", "5s", "--metrics", "9479"});
  lab.ping("the-first-long-node", {"the-second-long-node"}, "time=", 1);
  const Json rule = lab.stats()["directions"][0]["flows"].at(0);
  EXPECT_EQ(rule["name"], "pings");
  EXPECT_EQ(rule["dropped"]["pattern"], 1);
  EXPECT_EQ(rule["received"], rule["sent"].get<int>() + 1);
  EXPECT_TRUE(contains(output_of({"curl", "-sf", "--noproxy", "*", "http://127.0.0.1:9479/metrics"}),
                       R"(rule="pings",number="1",reason="pattern"} 1)"));
  const std::string top = output_of(linksmith({"top", "--name", "lab", "--count", "1"}));
  EXPECT_TRUE(contains(top, "pings"));
  std::istringstream lines(top);
  for (std::string line; std::getline(lines, line);)
    EXPECT_LE(std::ranges::count_if(line, [](char byte) { return (byte & 0xc0) != 0x80; }), 80) << line;
}

TEST_F(Validity, AKilledRunLeavesItsRecording) {
  TestLab lab("links: {wan: {between: [a, b], forward: {loss: 30%}}}",
              {"--record", files.path("record"), "--seed", "7"});
  lab.ping("a", {"b"}, "time=", 20);
  const auto losses = [&] {
    const Outcome shown =
        outcome_of(linksmith({"pattern", "show", files.path("record/wan.forward.loss.pat"), "--json"}));
    return shown.status == 0 ? Json::parse(shown.output)["hits"] : Json();
  };
  const Json lost = lab.stats()["directions"][0]["dropped"]["loss"];
  ASSERT_GT(lost, 0);
  ASSERT_TRUE(eventually(
      [&] { return losses() == lost && std::filesystem::exists(files.path("record/topology.yaml")); }));
  kill(lab.process().id(), SIGKILL);
  lab.process().finish();
  EXPECT_EQ(losses(), lost);
  EXPECT_TRUE(contains(
      output_of(linksmith({"topology", "show", files.path("record/topology.yaml"), "--format", "yaml"})),
      "wan.forward.loss.pat"));
}

TEST_F(Validity, AKilledMatrixKeepsItsResultsAndResumes) {
  // The second repeat hangs until there is a file 'go'.
  const std::string plan =
      "conditions: {a: {}}\nrepeat: 3\njobs: 1\n"
      "client: [sh, -c, 'echo $LINKSMITH_FLOW >>ran; case $LINKSMITH_FLOW in *2) test -e go || sleep 50; "
      "esac']";
  Running first(command(plan));
  ASSERT_TRUE(eventually(
      [&] { return std::filesystem::exists(files.path("out/report.html")) && contains(file("ran"), "#2"); }));
  EXPECT_TRUE(contains(outcome_of(command(plan, {"--resume"})).errors, "still running"));
  kill(first.id(), SIGKILL);
  first.finish();
  const Json kept = Json::parse(file("out/results.json"));
  EXPECT_EQ(kept["interrupted"], true);
  EXPECT_EQ(kept["cells"][0]["passed"], 1);

  files.write("go", "");
  EXPECT_TRUE(contains(outcome_of(command(plan)).errors, "give --resume"));
  EXPECT_TRUE(contains(outcome_of(command(plan, {"--resume", "--repeat", "4"})).errors, "another --repeat"));
  for (int time = 0; time < 2; ++time) {
    const Json whole = run(plan, 0, {"--resume"});
    EXPECT_EQ(whole["interrupted"], false);
    EXPECT_EQ(whole["cells"][0]["passed"], 3);
    EXPECT_EQ(whole["cells"][0]["runs"][0], kept["cells"][0]["runs"][0]);
    EXPECT_EQ(shell("grep -c '#1' ran; grep -c ' start' out/events.log; grep -c '^#' out/events.log").output,
              "1\n3\n1\n");
  }
}

TEST_F(Validity, JunitIsWellFormedWhateverAProgramPrinted) {
  files.write("noise", std::string("\xef\xbf\xbe\xef\xbf\xbf\xed\xa0\x80\xff\x1b\x01]]><&\"") + '\0' + "end");
  run("conditions: {a: {}}\nclient: [sh, -c, 'cat noise; exit 1']", 1);
  EXPECT_EQ(outcome_of({"xmllint", "--noout", files.path("out/junit.xml")}).status, 0);
}

TEST_F(Validity, CommandsStartUnderALimitOnAddresses) {
  files.write("net.yaml", far_link);
  files.write("plan.yaml", "conditions: [default]\nclient: [ping, -c, 1, '{server}']\nmax_lateness: 5s");
  for (const std::string command : {"run net.yaml -- linksmith exec a -- ping -c 1 b",
                                    "verify net.yaml --tests connectivity", "matrix plan.yaml -o out"}) {
    const Outcome outcome = shell("ulimit -v 2000000; linksmith " + command);
    EXPECT_EQ(outcome.status, 0) << command << outcome.errors;
  }
}

TEST_F(Validity, TopologyShowRefusesWhatRunWould) {
  for (const std::string text : {"links: {l: {between: [a, b], ports: {a: net_null0}}, m: {between: [a, c]}}",
                                 "workers: 1\nlinks: {l: {between: [a, b], worker: 2}}",
                                 "links: {l: {between: [a, b], flows: [{match: host c, loss: 1%}]}}"}) {
    files.write("net.yaml", text);
    const Outcome ran = shell("linksmith run net.yaml --duration 10ms");
    EXPECT_EQ(ran.status, 2) << text;
    EXPECT_EQ(shell("linksmith topology show net.yaml").errors, ran.errors);
  }
}

}  // namespace
}  // namespace linksmith
