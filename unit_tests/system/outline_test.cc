// Outlines: their steps, agents and tools, what goes wrong with them, and what is made of their results.
#include <csignal>

#include "system/benches.h"
#include "system/late_machine.h"
#include "system/shown_page.h"
#include "system/tcpdump.h"

namespace linksmith {
namespace {

class Outlines : public Isolated {
 protected:
  // Its one input is `word`.
  void add_tool(const std::string& name, const std::string& script, const std::string& kind = "prober") {
    const std::string path = files.write(
        "tools/" + name, "#!/bin/sh\n[ \"$1\" != --describe ] || exec echo '{\"kind\": \"" + kind +
                             "\", \"version\": \"1.5\", \"inputs\": {\"word\": \"1\"}}'\nword=${1#word=}\n" +
                             script);
    std::filesystem::permissions(path, std::filesystem::perms::owner_all);
  }

  Words arguments(const std::string& outline, const std::string& out = "out") const {
    return {files.write("o.yaml", "tools: tools\n" + outline), "--out", files.path(out)};
  }

  void SetUp() override {
    Isolated::SetUp();
    add_tool("note", R"(echo "trial $word" >>log; echo '{"metric": "m", "value": 1}')");
    files.write("log", "");
    files.write("say", "echo \"$@\" >>log");
  }

  std::string log() const { return content_of(files.path("log")); }

  bool has_ended(const std::string& pid_file) const {
    std::string status;
    std::getline(
        std::ifstream("/proc/" + std::to_string(std::stoi(content_of(files.path(pid_file)))) + "/stat"),
        status);
    return status.empty() || status.find(") Z") != std::string::npos;
  }

  Scratch files;
};

constexpr const char* noted_steps = R"(
setup: [[sh, say, up]]
teardown: [[sh, say, down]]
)";

TEST_F(Outlines, StepsRunInTheirOrderAndInputsStayArguments) {
  const Words run = arguments(noted_steps + std::string(R"(
inputs: {text: }
sweep: {cores: [1, 2], size: [a, b]}
sketches:
  switch: {inputs: {cores: }, configure: [[sh, say, cores, "{cores}"]]}
use: [{sketch: switch, with: {cores: "{cores}"}}]
between: [[sh, say, between]]
probers: [{tool: note, with: {word: "{size}{text}"}}]
)")) + Words{"--set", "text=;$(touch x)"};
  EXPECT_EQ(bench_result(run + Words{"--dry-run"})["trials"].size(), 4);
  EXPECT_EQ(log(), "");
  const Json result = bench_result(run);
  EXPECT_EQ(log(),
            "up\ncores 1\ntrial a;$(touch x)\nbetween\ntrial b;$(touch x)\n"
            "cores 2\nbetween\ntrial a;$(touch x)\nbetween\ntrial b;$(touch x)\ndown\n");
  EXPECT_EQ(result["agents"]["local"]["software"]["note"], "1.5");
  EXPECT_EQ(result["agents"]["local"]["machine"]["kernel"].get<std::string>() + '\n',
            output_of({"uname", "-srm"}));
  EXPECT_EQ(result["inputs"][0]["content"], content_of(files.path("o.yaml")));
}

TEST_F(Outlines, AWrongUseOfAUsersToolIsRefusedBeforeAnyStep) {
  files.write("tools/plain", "#!/bin/sh");
  for (const auto& [use, cause] :
       {std::pair{"{tool: note, with: {wrod: 1}}", "has no such input; it has word"},
        {"nite", "has no prober 'nite'"},
        {"plain", "chmod +x"}}) {
    const Outcome outcome = outcome_of(
        linksmith(Words{"bench"} + arguments(noted_steps + ("probers: [" + std::string(use) + "]"))));
    EXPECT_EQ(outcome.status, 2);
    EXPECT_TRUE(contains(outcome.errors, "o.yaml:5:"));
    EXPECT_TRUE(contains(outcome.errors, cause));
  }
  EXPECT_EQ(log(), "");
  EXPECT_FALSE(files.names().contains("out"));
}

TEST_F(Outlines, EachFailureMarksItsTrialAndTheRestGoesOn) {
  add_tool("act", R"(case $word in
    fail) echo no luck >&2; exit 7 ;;
    hang) trap '' TERM; echo $$ >hung; exec sleep 200 ;;
    babble) echo hello ;;
    switch) kill -SEGV $(cat switch); exec sleep 200 ;;
    agent) kill -KILL $PPID; exec sleep 200 ;;
  esac
  echo '{"metric": "m", "value": 1}')");
  const Json result = bench_result(arguments(R"(
sweep: {what: [fail, hang, babble, switch, agent, well]}
setup:
  - {start: [sh, -c, 'ulimit -c 0; echo no port >&2; echo $$ >switch; exec sleep 200'], name: switch, ready: [test, -s, switch]}
teardown: [[sh, say, down], [rm, switch]]
probers: [{tool: act, with: {word: "{what}"}, timeout: 3s}]
)"),
                                   1);
  const Words causes{"the prober 'act' on 'local' ended with status 7 (no luck)", "did not end within 3s",
                     "printed a wrong line, 'hello'", "the service 'switch' was ended by SIGSEGV", "agent"};
  for (std::size_t i = 0; i < causes.size(); ++i)
    EXPECT_TRUE(contains(result["trials"][i]["failure"].dump(), causes[i]));
  EXPECT_TRUE(contains(result["trials"][0]["failure"].dump(), "the service 'switch' runs (no port)"));
  EXPECT_EQ(result["trials"][5]["failure"], nullptr);
  EXPECT_EQ(result["aggregates"].size(), 1);
  EXPECT_EQ(log(), "down\ndown\ndown\n");
  EXPECT_TRUE(has_ended("hung"));
}

TEST_F(Outlines, TearDownFollowsASetUpThatFails) {
  const Outcome outcome = outcome_of(
      linksmith(Words{"bench"} +
                arguments("setup: [[ls, /nowhere]]\nteardown: [[false], [sh, say, down]]\nprobers: [note]")));
  EXPECT_EQ(outcome.status, 3);
  EXPECT_TRUE(contains(outcome.errors, "o.yaml:2: 'ls /nowhere' on 'local' ended with status 2"));
  EXPECT_EQ(log(), "down\n");
}

TEST_F(Outlines, ARunThatIsEndedKeepsItsTrialsTearsDownAndResumes) {
  add_tool("stall", R"([ $word != 3 ] || [ -e go ] || { echo $$ >hung; echo stalled >>log; exec sleep 200; }
    exec tools/note "$@")");
  for (const int signal : {SIGKILL, SIGINT}) {
    files.write("log", "");
    std::filesystem::remove(files.path("go"));
    const std::string out = "out" + std::to_string(signal);
    const Words run = arguments(
        noted_steps + std::string("sweep: {n: [1, 2, 3, 4]}\nprobers: [{tool: stall, with: {word: '{n}'}}]"),
        out);
    Running first(Words{"setsid"} + linksmith(Words{"bench"} + run));
    ASSERT_TRUE(eventually([&] { return contains(log(), "stalled"); }));
    // To its whole job, as a shell sends it.
    kill(-first.id(), signal);
    EXPECT_NE(first.finish().status, 0);
    ASSERT_TRUE(eventually([&] { return contains(log(), "down") && has_ended("hung"); }));
    EXPECT_EQ(output_of({"sqlite3", files.path(out + "/profile.db"),
                         "PRAGMA user_version; SELECT number FROM trials"}),
              "1\n1\n2\n");
    files.write("go", "");
    EXPECT_EQ(bench_result(run + Words{"--resume"})["trials"].size(), 4);
    EXPECT_EQ(log(), "up\ntrial 1\ntrial 2\nstalled\ndown\nup\ntrial 3\ntrial 4\ndown\n");
  }
}

TEST_F(Outlines, ToolsRunTogetherOrInSequenceAndTrialsKeepTheirTimes) {
  // Each ends only once the other has begun.
  add_tool("meet",
           R"(touch met$word; until [ -e met1 -a -e met2 ]; do sleep 0.01; done; exec tools/note word=met)");
  add_tool("slow", R"(sleep 0.2; exec tools/note "$@")");
  add_tool("ear", R"(trap 'echo {\"metric\": \"heard\", \"value\": $(wc -l <log)}; exit' TERM
    echo kept >"$LINKSMITH_KEEP/file"; echo '{"active": true}'; sleep 200 & wait)",
           "listener");
  const auto began = std::chrono::steady_clock::now();
  const Json result = bench_result(arguments(R"(
start: 1s
interval: 1s
listeners: [ear]
tasks:
  - probers: [{tool: meet, name: a}, {tool: meet, name: b, with: {word: 2}}]
  - {order: sequence, probers: [slow, {tool: note, with: {word: 2}}]}
)"));
  EXPECT_GE(std::chrono::steady_clock::now() - began, std::chrono::milliseconds(2200));
  EXPECT_EQ(log(), "trial met\ntrial met\ntrial 1\ntrial 2\n");
  EXPECT_EQ(metrics_in(result["trials"][1], "ear")["heard"], 4);
  EXPECT_EQ(content_of(files.path("out/files/2/ear@local/file")), "kept\n");
}

TEST_F(Outlines, AgentsInALabPingAndLoadItWhileMonitorsWatch) {
  if (!tcpdump_can_capture()) GTEST_SKIP() << "tcpdump needs real root to capture";
  const TestLab lab("lans: {lan: {members: [a, b, server], rate: 20Mbit, delay: 5ms}}");
  const Json result = bench_result(arguments(R"(
inputs: {program: }
agents:
  a: &node {via: ["{program}", exec, --name, lab, "{node}", --]}
  b: *node
  server: *node
groups: {clients: [a, b]}
setup: [{start: [iperf3, -s], on: server, ready: [sh, -c, 'ss -ltn | grep 5201']}]
tasks:
  - probers: [{tool: ping, on: clients, with: {target: server, count: 5, interval: 20ms}}]
    listeners: [{tool: capture, on: server, with: {interface: any, filter: "icmp[0] = 8"}}]
  - probers: [{tool: iperf3, on: a, with: {target: server, duration: 1s, udp: true, rate: 1Mbit, payload: 1000}}]
    listeners:
      - {tool: process, on: server, with: {service: iperf3, interval: 100ms}}
      - {tool: interface, on: server, with: {name: eth0}}
      - host
)") + Words{"--set", "program=" + linksmith({})[0]});
  const Json& pings = result["trials"][0];
  EXPECT_EQ(pings["evaluations"].size(), 3);
  EXPECT_GE(metrics_in(pings, "ping")["round_trip_min_s"], 0.010);
  EXPECT_EQ(metrics_in(pings, "capture")["captured"], 10);
  EXPECT_TRUE(contains(output_of({"tcpdump", "-nr", files.path("out/files/1/capture@server/capture.pcap")}),
                       "echo request"));
  const Json& load = result["trials"][1];
  EXPECT_NEAR(metrics_in(load, "iperf3")["sent_bps"], 1e6, 0.2e6);
  EXPECT_NEAR(metrics_in(load, "interface")["rx_packets"], 135, 35);
  // From version 3.16, iperf3 has a thread for each stream.
  EXPECT_EQ(metrics_in(load, "process")["threads_max"],
            contains(output_of({"iperf3", "--version"}), "POSIX threads") ? 2 : 1);
  EXPECT_GT(metrics_in(load, "host")["memory_bytes_max"], metrics_in(load, "process")["memory_bytes_max"]);
}

TEST_F(Outlines, ComparesTwoRunsAndShowsUsersTextAsText) {
  add_tool(
      "speed",
      R"(echo x >>log; echo "{\"metric\": \"<b>speed\", \"value\": $word.$(wc -l <log), \"better\": \"higher\"}"
    echo '{"sample": {"</script><b>": 1}}')");
  for (const std::string speed : {"100", "80"})
    bench_result(
        arguments(
            "name: </title><b>x\ninputs: {v: }\nrepeat: 3\nprobers: [{tool: speed, with: {word: '{v}'}}]",
            speed) +
        Words{"--set", "v=" + speed});
  const auto compare = [&](const std::string& a, const std::string& b, const Words& options = {}) {
    return outcome_of(linksmith(Words{"bench", "compare", files.path(a), files.path(b)} + options));
  };
  EXPECT_EQ(compare("80", "100").status, 0);
  EXPECT_EQ(compare("100", "80", {"--threshold", "25%"}).status, 0);
  EXPECT_EQ(compare("100", "nothing").status, 2);
  output_of(linksmith({"bench", "export", files.path("80"), "-o", files.path("a.CSV")}));
  EXPECT_EQ(content_of(files.path("a.CSV")),
            output_of(linksmith({"bench", "export", files.path("80"), "--format", "csv"})));
  const Outcome worse = compare("100", "80", {"--out", files.path("both")});
  EXPECT_EQ(worse.status, 1);
  EXPECT_TRUE(contains(worse.output, "-19.7%"));
  EXPECT_TRUE(contains(worse.output, "the input v is 100 in A, and 80 in B"));
  for (const char* const file : {"100/report.html", "both/report.html"}) {
    const ShownPage page(files.path(file));
    EXPECT_EQ(page.find("count(//b | //*[@src or @href])"), "0");
    EXPECT_TRUE(contains(page.find("string(//table)"), "<b>speed"));
    EXPECT_NE(page.find("count(//canvas[@width])"), "0");
  }
}

class BenchExamples : public Isolated {
 protected:
  Json play(const std::string& name, const Words& options) const {
    return bench_result(
        Words{LINKSMITH_SOURCE "/configs/bench/" + name, "--out", files.path(name), "--repeat", "1"} +
        options);
  }

  Scratch files;
};

TEST_F(BenchExamples, OvsDpdkIsMeasuredAndTheReportDrawsIt) {
  SKIP_IF_CPUS_ARE_STOLEN();
  const Json result = play("ovs-dpdk.yaml", {"--set", "size=64,1518", "--set", "trial=100ms"});
  EXPECT_TRUE(contains(result["agents"]["local"]["software"]["Open vSwitch"], "DPDK"));
  for (const Json& trial : result["trials"]) {
    // The switch's own count is of the same frames, and of a few that test the path.
    double sent = 0;
    for (const Json& each : trial["evaluations"].back()["detail"]["trials"])
      sent += each["sent"].get<double>();
    EXPECT_GT(sent, 100'000);
    const Json own = metrics_in(trial, "ovs");
    EXPECT_NEAR(own["lookups_hit"].get<double>() + own["lookups_missed"].get<double>(), sent + 1500, 1500);
    EXPECT_GT(own["rx_packets_per_s_max"], 10'000);
    EXPECT_GT(metrics_in(trial, "switch")["cpu_percent_max"], 30);
  }
  const ShownPage page(files.path("ovs-dpdk.yaml/report.html"));
  for (const std::string chart :
       {"Frames a second", "On the wire", "The loss curve", "Latency, size=64", "cpu_percent"})
    EXPECT_EQ(page.find("count(//canvas[@width][@aria-label='" + chart + "'])"), "1") << chart;
  EXPECT_TRUE(contains(page.find("string(//ul)"), "no compliance is claimed"));
  EXPECT_NE(page.find("string(//footer)"), "");
}

TEST_F(BenchExamples, EveryOtherOneRunsAndLeavesNothing) {
  const std::string interfaces = output_of({"ip", "-brief", "link"});
  std::set<std::string> played{"ovs-dpdk.yaml", "sketches", "tools", "own-tools.yaml"};
  for (const std::string name : {"gym.yaml", "ovs-veth.yaml", "linux-bridge.yaml", "testpmd-memif.yaml"}) {
    const Json result = play(name, Words{"--set", "size=512", "--set", "trial=300ms"} +
                                       (name == "gym.yaml" ? Words{} : Words{"--set", "tests=fixed"}));
    EXPECT_GT(result.at("fixed").at(0).at("received"), 1000) << name;
    played.insert(name);
  }
  const Json own = play("own-tools.yaml", {"--set", "duration=1s", "--set", "size=1M"});
  EXPECT_GT(metrics_in(own["trials"][0], "cpu")["hashed_bytes_per_s"], 0);
  EXPECT_GT(metrics_in(own["trials"][1], "disk")["written_bytes_per_s"], 0);
  for (const auto& file : std::filesystem::directory_iterator(LINKSMITH_SOURCE "/configs/bench"))
    EXPECT_TRUE(played.contains(file.path().filename())) << file;
  EXPECT_EQ(output_of({"ip", "-brief", "link"}), interfaces);
}

}  // namespace
}  // namespace linksmith
