#include <algorithm>
#include <csignal>

#include "system/matrices.h"
#include "system/shown_page.h"

namespace linksmith {
namespace {

class Matrix : public Isolated, public MatrixRun {
 protected:
  static std::string transfer_of(int windows) {
    return "server: [\"" + std::string(udp_transfer) + "\", serve, {port}]\nclient: [\"" + udp_transfer +
           "\", send, {server}, {port}, " + std::to_string(windows) + "]\n";
  }

  std::string mark() const { return "MATRIX_TEST=" + files.path(""); }
};

TEST_F(Matrix, MarksTheCellsOfTheBugThatNeedsLossOnTheWayBack) {
  const std::string plan = transfer_of(40) + R"(seed: 1
conditions:
  near: {delay: 1ms}
  uplink: {egress: {loss: 10%}}
  downlink: {ingress: {loss: 10%}})";
  const Json result = run(plan, 1);
  EXPECT_EQ(cells_that("fail", result),
            (Words{"near:uplink", "uplink:uplink", "downlink:near", "downlink:uplink", "downlink:downlink"}));
  EXPECT_EQ(cells_that("pass", result),
            (Words{"near:near", "near:downlink", "uplink:near", "uplink:downlink"}));
  const Json failed = cell_in(result, "near", "uplink");
  EXPECT_EQ(failed["reason"], "the client ended with status 3 (the transfer has stalled)");
  EXPECT_EQ(failed["runs"][0]["reverse"]["dropped"], (Json{{"loss", 1}}));
  EXPECT_EQ(failed["runs"][0]["forward"]["dropped"], Json::object());
  EXPECT_EQ(
      trimmed(output_of({"xmllint", "--xpath", "count(//testcase[failure])", files.path("out/junit.xml")})),
      "5");

  const Json again = run(plan, 1, {"--only", "near:uplink", "--seed", failed["seed"].dump()}, "again");
  ASSERT_EQ(again["cells"].size(), 1U);
  EXPECT_EQ(again["cells"][0]["runs"][0]["reverse"]["packets"], failed["runs"][0]["reverse"]["packets"]);
}

TEST_F(Matrix, AFailedCellGoesToShrinkAsItIs) {
  files.write("client", R"(exec "$PROGRAM" send $(getent hosts server | cut -d" " -f1) 9 3)");
  const std::string program = '"' + std::string(udp_transfer) + '"';
  const Json failed = run("server: [" + program + ", serve, 9]\nenv: {PROGRAM: " + program +
                              "}\nclient: [sh, client]\n"
                              "conditions: {a: {}, b: {nat: true, egress: {patterns: [{at: 2}]}}}",
                          1, {"--only", "a:b"})["cells"][0]["runs"][0];
  const Words shrink{"shrink",
                     files.path("out/" + failed["folder"].get<std::string>() + "/topology.yaml"),
                     "--out",
                     files.path("case"),
                     "--confirm",
                     "1",
                     "--max-lateness",
                     "5s",
                     "--"};
  EXPECT_TRUE(contains(output_of(linksmith(shrink + failed["test"].get<Words>())),
                       "fails when packet 2 from server-nat to net on 'server' is lost\n"));
}

TEST_F(Matrix, TheWireShowsWhatTheKernelCountsAndTheLinksImply) {
  files.write("big", std::string(300'000, 'x'));
  output_of(
      linksmith({"pattern", "create", "--length", "100", "--at", "20,21,60", "-o", files.path("three.pat")}));
  const Json result = run(R"(conditions:
  a: {delay: 5ms, rate: 8Mbit, nat: true, egress: {patterns: [three.pat]}}
server: [iperf3, -s, "-1"]
client: [bash, -ec, "iperf3 -c {server} -F big -n 300000 -C reno; nstat -asz TcpRetransSegs >{seed}.count"]
repeat: 2)",
                          0);
  const Json cell = result["cells"][0];
  EXPECT_LT(cell["time_ci95_s"][0], cell["seconds"]);
  EXPECT_EQ(cell["runs"][1]["seed"], cell["runs"][0]["seed"].get<std::uint64_t>() + 1);
  for (const Json& each : cell["runs"]) {
    const Json& forward = each["forward"];
    EXPECT_EQ(forward["dropped"], (Json{{"pattern", 3}}));
    EXPECT_GE(forward["retransmissions"], 3);
    const std::string counted = file(each["seed"].dump() + ".count");
    EXPECT_EQ(forward["retransmissions"], std::stoi(counted.substr(counted.find("Segs") + 4)));
    // Two links of 5 ms, on each of which 54 bytes take 54 us.
    EXPECT_GE(forward["delay_s"]["min"], 0.010108);
    EXPECT_LT(forward["delay_s"]["min"], 0.012);
    EXPECT_GE(forward["round_trip_s"]["min"], 0.020216);
    EXPECT_LT(forward["round_trip_s"]["min"], 0.024);
    EXPECT_GT(forward["max_queue_bytes"], 3000);
    EXPECT_GE(forward["max_in_flight_bytes"], 14'000);
    EXPECT_LT(each["goodput_bps"], 8e6);
  }
  EXPECT_EQ(std::ranges::count(file("out/runs.csv"), '\n'), 3);
  EXPECT_TRUE(contains(file("out/runs/a,a,1/server.log"), "Accepted connection from 10.1.1.2"));
  output_of({"env", "LC_ALL=C", "sort", "--check", "--stable", "--key=1,1", files.path("out/events.log")});
  EXPECT_TRUE(file("out/events.log").starts_with("# linksmith events version=1\n"));
  EXPECT_TRUE(contains(file("out/events.log"),
                       " client a:a#2 drop cause=pattern link=egress position=60 direction=forward "));
  // A cell's network stands by itself.
  std::filesystem::remove(files.path("three.pat"));
  output_of(linksmith({"topology", "show", files.path("out/runs/a,a,1/topology.yaml")}));
}

TEST_F(Matrix, GoodputCountsWhatArrivesDamagedOrInFragments) {
  const Json damaged = run(
      R"(conditions: {a: {rate: 20Mbit, egress: {patterns: [{effect: bit-error, at: 30, value: 900, payload: true}]}}}
server: [iperf3, -s, "-1"]
client: [iperf3, -c, {server}, -t, 1, -C, reno])",
      0)["cells"][0]["runs"][0];
  EXPECT_GT(damaged["forward"]["payload_bytes"], 500'000);
  const Json cut = run("conditions: {a: {}}\nclient: [ping, -c, 1, -s, 9000, {server}]\nbytes: 1GB", 0, {},
                       "cut")["cells"][0]["runs"][0];
  EXPECT_EQ(cut["forward"]["payload_bytes"], 9000);
  EXPECT_DOUBLE_EQ(cut["goodput_bps"], 8 * 9000 / cut["seconds"].get<double>());
}

TEST_F(Matrix, AClosedNatLetsOnlyAnswersIn) {
  const Json result = run(transfer_of(1) + "conditions: {open: {nat: true}, closed: {nat: closed}}", 1);
  EXPECT_EQ(cells_that("pass", result), (Words{"open:open", "closed:open"}));
}

TEST_F(Matrix, InAChainANodeReachesOnlyItsNeighbours) {
  const Json result = run(R"(shape: chain
conditions: {a: {delay: 1ms}, b: {nat: true}, c: {}}
peers: 4
client: [sh, -c, 'for i in 1 2 3 4; do ping -c1 -W2 10.1.$i.2 >/dev/null 2>&1 && printf "$i "; done; echo "$@"', sh, {peers}])",
                          0);
  EXPECT_EQ(cells_that("pass", result), (Words{"a:*", "b:*", "c:*"}));
  EXPECT_EQ(file("out/runs/chain/a-1,client.log"), "1 2 10.1.2.2\n");
  EXPECT_EQ(file("out/runs/chain/b-2,client.log"), "1 2 3 10.1.1.2 10.1.3.2\n");
  EXPECT_EQ(file("out/runs/chain/a-4,client.log"), "3 4 10.1.3.2\n");
}

TEST_F(Matrix, ASwarmTellsItsFlowsApart) {
  const Json result = run(R"(shape: swarm
conditions: {near: {delay: 1ms}, far: {delay: 10ms}}
peers: 6
client: [ping, -c, {index}, -i, 0.01, -w, 50, {server}])",
                          0);
  EXPECT_EQ(cell_in(result, "near", "far")["passed"], 9);
  EXPECT_EQ(cell_in(result, "far", "far")["passed"], 6);
  for (const Json& each : cell_in(result, "far", "far")["runs"].get<std::vector<Json>>())
    EXPECT_GE(each["forward"]["delay_s"]["min"], 0.02);
  for (const Json& each : cell_in(result, "near", "near")["runs"].get<std::vector<Json>>()) {
    const std::string flow = each["flow"];
    EXPECT_GE(each["reverse"]["delivered"], std::stoi(flow.substr(5))) << each;
  }
}

TEST_F(Matrix, StepsRunInOrderAndEachRunHasItsOwnScratch) {
  const std::string plan = R"(conditions: {a: {}}
repeat: 2
build: [sh, -c, "echo build >>steps"]
prepare: [sh, -ec, "test ! -e {scratch}/seed; echo {seed} >{scratch}/seed"]
server: [sh, -c, "sleep 0.2; echo up >{scratch}/up; echo listening; sleep 100"]
ready: {output: listening, timeout: 100s}
client: [sh, -ec, "cat {scratch}/seed $LINKSMITH_SCRATCH/up; echo {scratch} >scratch"]
clean: [sh, -c, "echo clean >>steps"])";
  run(plan, 0, {"--seed", "5"});
  EXPECT_EQ(file("steps"), "build\nclean\n");
  EXPECT_EQ(file("out/runs/a,a,2/client.log"), "6\nup\n");
  EXPECT_FALSE(std::filesystem::exists(trimmed(file("scratch"))));
  const Outcome twice = outcome_of(command(plan));
  EXPECT_EQ(twice.status, 2);
  EXPECT_TRUE(contains(twice.errors, "it already holds a matrix"));

  const Json unbuilt =
      run("conditions: {a: {}}\nclient: [\"true\"]\nbuild: [sh, -c, \"echo no compiler; exit 2\"]\n"
          "clean: [sh, -c, \"sleep 1.5; touch cleaned\"]",
          3, {}, "unbuilt");
  EXPECT_TRUE(files.names().contains("cleaned"));
  EXPECT_TRUE(contains(unbuilt["warnings"].dump(), "plan.yaml:3: build ended with status 2 (no compiler)"));
  EXPECT_EQ(run("conditions: {a: {}}\nclient: [\"true\"]\nprepare: [\"false\"]", 1, {},
                "unprepared")["cells"][0]["reason"],
            "'prepare' ended with status 1");
}

TEST_F(Matrix, AProgramThatMisbehavesCostsOnlyItsCell) {
  files.write("wild", R"(case $1 in
  hangs) trap '' TERM; sleep 100 ;;
  crashes) kill -SEGV $$ ;;
  forks) for i in $(seq 300); do setsid sleep 100 & done; wait ;;
  floods) exec yes ;;
  kills) kill -KILL 1 -1; setsid sleep 100 & ;;
esac)");
  const Json result = result_of(
      outcome_of(Words{"env", mark()} +
                 command(R"(conditions: {good: {}, hangs: {}, crashes: {}, forks: {}, floods: {}, kills: {}}
client: [sh, wild, {condition}]
timeout: 4s
max_processes: 50
max_output: 3MB)",
                         {"--only", "*:good"})),
      1);
  EXPECT_EQ(cells_that("pass", result), (Words{"good:good", "kills:good"}));
  for (const auto& [name, reason] : {std::pair{"hangs", "did not end within the timeout of 4s"},
                                     {"crashes", "was ended by SIGSEGV"},
                                     {"forks", "over 50 processes"},
                                     {"floods", "the plan's max_output"}})
    EXPECT_TRUE(contains(cell_in(result, name, "good")["reason"], reason));
  EXPECT_LT(file("out/runs/floods,good/client.log").size(), 1'100'000U);
  EXPECT_TRUE(eventually([&] { return processes_marked(mark()) == 0; }));
}

TEST_F(Matrix, AServerThatFailsIsNamed) {
  const std::string rest = "\nconditions: {a: {}}\nclient: [\"true\"]";
  EXPECT_EQ(run("server: [no-such-server]" + rest, 1)["cells"][0]["reason"],
            "the server ended with status 127 (cannot start 'no-such-server': No such file or directory)");
  EXPECT_EQ(run("server: [sleep, 100]\nready: {port: 80, timeout: 100ms}" + rest, 1, {},
                "deaf")["cells"][0]["reason"],
            "the server did not become ready");
  const std::string dies =
      "server: [sh, -c, 'echo up; until test -e began; do sleep 0.01; done; exit 7']\nready: {output: "
      "up}\nconditions: {a: {}}\nclient: [sh, -c, 'touch began; sleep 100']";
  EXPECT_EQ(run(dies, 1, {}, "dies")["cells"][0]["reason"], "the server ended with status 7 (up)");
}

TEST_F(Matrix, CtrlCKeepsWhatHasFinishedAndEvenAKillLeavesNothing) {
  const std::string plan = R"(conditions: {quick: {delay: 1ms}, endless: {}}
client: [sh, -c, "test {condition} = quick || { touch started; sleep 200 & sleep 200; }"]
timeout: 200s
jobs: 1
clean: [touch, cleaned])";
  for (const int signal : {SIGINT, SIGKILL}) {
    Running matrix(Words{"env", mark()} + command(plan, {"--only", "*:quick"}, std::to_string(signal)));
    ASSERT_TRUE(eventually([&] { return std::filesystem::remove(files.path("started")); }));
    kill(matrix.id(), signal);
    const Outcome outcome = matrix.finish();
    EXPECT_TRUE(eventually([&] { return processes_marked(mark()) == 0; }));
    EXPECT_TRUE(std::filesystem::remove(files.path("cleaned")));
    if (signal == SIGKILL) continue;
    const Json result = result_of(outcome, 3);
    EXPECT_EQ(result["interrupted"], true);
    EXPECT_EQ(cells_that("pass", result), Words{"quick:quick"});
    EXPECT_EQ(cells_that("skipped", result), Words{"endless:quick"});
    EXPECT_TRUE(contains(file("2/report.html"), "the matrix was interrupted"));
  }
}

TEST_F(Matrix, ACellThatStaysLateIsInconclusive) {
  const Json cell = run(transfer_of(1) + "conditions: {a: {delay: 1ms}}\nmax_lateness: 1ns", 3)["cells"][0];
  EXPECT_EQ(cell["verdict"], "inconclusive");
  EXPECT_TRUE(contains(cell["reason"], "the emulator ran late"));
  EXPECT_EQ(cell["runs"][0]["attempts"], 3);
  EXPECT_EQ(cell["goodput_bps"], nullptr);
}

TEST_F(Matrix, NeedsNoRoot) {
  result_of(outcome_of(Words{"unshare", "--map-user=1000", "--map-group=1000"} +
                       command(transfer_of(1) + "conditions: [nat]")),
            0);
}

TEST_F(Matrix, ThePageShowsTheGridThePlotsAndOutputAsText) {
  const std::string markup = "</script><img src=x onerror=document.body.remove()>";
  files.write("client",
              "ping -c 3 -i 0.01 -w 50 $1; echo '" + markup +
                  "'\n"
                  "echo \"0.01 client $LINKSMITH_FLOW <b>ack cwnd=5\" >$LINKSMITH_RECORDS; test $2 != $3");
  const std::string plan =
      "conditions: {a: {delay: 1ms}, b: {}}\ninputs: {bad: a}\nclient: [sh, client, {server}, {condition}, "
      "{bad}]";
  const Json before = run(plan, 1, {}, "before");
  const Json after = run(plan, 1, {"--set", "bad=b", "--baseline", files.path("before")});
  EXPECT_EQ(after["seed"], before["seed"]);
  EXPECT_EQ(cell_in(after, "a", "b")["runs"][0]["records"], (Json{{"<b>ack", 1}}));
  EXPECT_TRUE(contains(file("out/events.log"), " client a:b <b>ack cwnd=5\n"));

  const ShownPage grid(files.path("out/report.html"));
  EXPECT_EQ(
      grid.find("count(//table[@class='grid']//a[@class='cell pass'][.//*[@class='badge better']]//polygon)"),
      "4");
  EXPECT_EQ(
      grid.find("count(//table[@class='grid']/tr[3]//a[@class='cell fail'][.//*[@class='badge worse']])"),
      "2");
  const ShownPage flow(files.path("out/report.html") +
                       grid.find("string(//table[@class='grid']/tr[3]/td[1]/a/@href)"));
  EXPECT_EQ(flow.find("string(//h1)"), "b:a fail");
  for (const std::string title : {"Throughput", "Records: <b>ack cwnd"})
    EXPECT_EQ(flow.find("count(//canvas[@aria-label='" + title + "'][@width > 0])"), "1");
  EXPECT_TRUE(contains(flow.find("string(//details[@class='output']/pre)"), markup));
  EXPECT_TRUE(contains(flow.find("string(//details[@class='events']/pre)"),
                       "client b:a end program=client how=own status=1"));
  for (const ShownPage* const page : {&grid, &flow}) EXPECT_EQ(page->find("count(//img)"), "0");
}

TEST_F(Matrix, TheExampleRuns) {
  const Json result =
      result_of(outcome_of(linksmith({"matrix", std::string(LINKSMITH_SOURCE) + "/configs/matrix/tcp.yaml",
                                      "--only", "default:nat", "--set", "congestion=reno", "--max-lateness",
                                      "5s", "--json", "--out", files.path("out")})),
                0);
  EXPECT_GT(result["cells"][0]["goodput_bps"], 5e6);
  EXPECT_LT(result["cells"][0]["goodput_bps"], 10e6);
}

}  // namespace
}  // namespace linksmith
