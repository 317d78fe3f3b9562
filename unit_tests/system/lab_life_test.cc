// How a lab starts and ends, and what it leaves alone.
#include <fmt/format.h>

#include <csignal>
#include <thread>

#include "support/topologies.h"
#include "system/hosts.h"

namespace linksmith {
namespace {

using LabLife = Isolated;

// The processes that have `word` among their arguments. A lab's own have those of `run`.
std::size_t processes_given(const std::string& word) {
  std::size_t count = 0;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    std::string arguments;
    std::getline(std::ifstream(entry.path() / "cmdline"), arguments);
    count += arguments.find(word) != std::string::npos ? 1 : 0;
  }
  return count;
}

std::string host_state() {
  return output_of(
      {"sh", "-c",
       "ip address; ip route show table all; nft list ruleset; cat /etc/hosts /proc/self/mounts"});
}

TEST_F(LabLife, HoweverItEndsNothingIsLeftAndTheNextStarts) {
  const std::string before = host_state();
  for (const int signal : {SIGINT, SIGKILL, SIGTERM}) {
    SCOPED_TRACE(signal);
    const Scratch marker;
    TestLab lab(fmt::format(
        "links: {{in: {{between: [a, n]}}, out: {{between: [n, b]}}}}\nnodes:\n  n: {{nat: out}}\n"
        "  b: {{start: [sh, -c, 'trap \"\" TERM; echo up; sleep 200; :', '{}'], ready: {{output: up}}}}",
        marker.path("mark")));
    output_of(lab.in("a", {"setsid", "-f", "sh", "-c", "sleep 200; :", marker.path("mark")}));
    Running visitor(lab.in("a", {"sh", "-c", "echo in; sleep 200"}));
    ASSERT_TRUE(visitor.wait_for("in"));
    EXPECT_EQ(processes_given(marker.path("mark")), 2U);
    EXPECT_EQ(host_state(), before);
    kill(lab.process().id(), signal);
    EXPECT_EQ(lab.process().finish().status, signal == SIGKILL ? 137 : 0);
    EXPECT_EQ(visitor.finish().status, signal == SIGKILL ? 137 : 143);
    EXPECT_TRUE(eventually([&] {
      return processes_given(marker.path("mark")) + processes_given(lab.files.path("net.yaml")) == 0;
    }));
    EXPECT_TRUE(contains(outcome_of(lab.ctl({"stats"})).errors, "no network named 'lab' is running"));
  }
  EXPECT_EQ(host_state(), before);
}

TEST_F(LabLife, WhatTheCommandStartedEndsWithARunThatIsKilled) {
  for (const std::string input : {"</dev/null", "<&-"}) {
    const Scratch marker;
    Running run(
        Words{"sh", "-c", R"(exec "$@" )" + input, "sh"} +
        linksmith({"run", "--delay", "1ms", "--", "sh", "-c",
                   R"(setsid -f sh -c 'sleep 200; :' "$0"; echo begun; sleep 200; :)", marker.path("mark")}));
    ASSERT_TRUE(run.wait_for("begun"));
    kill(run.id(), SIGKILL);
    EXPECT_TRUE(eventually([&] { return processes_given(marker.path("mark")) == 0; })) << input;
  }
}

TEST_F(LabLife, AFailureHalfWayNamesItsCauseAndLeavesNothing) {
  const std::vector<std::tuple<std::string, int, std::string>> cases{
      {"{sysctls: {net.ipv4.no_such: 1}}", 2, ":5: net.ipv4.no_such: a node has no such sysctl"},
      {"{start: [no-such-program]}", 3, ":5: b: cannot start 'no-such-program': No such file"},
      {"{start: [sh, -c, 'echo broken; exit 7'], ready: {port: 1}}", 3,
       "ended with status 7 before it was ready"},
      {"{ready: {command: ['false'], timeout: 300ms}}", 3, ":5: b is not ready after 300ms: 'false'"},
  };
  for (const auto& [node, status, message] : cases) {
    const Scratch scratch;
    const std::string file = scratch.write(
        "net.yaml", fmt::format("{}nodes:\n  a: {{start: [sh, -c, 'sleep 200; :', '{}']}}\n  b: {}",
                                one_link(""), scratch.path("mark"), node));
    const Outcome outcome = outcome_of(linksmith({"run", file}));
    EXPECT_EQ(outcome.status, status);
    EXPECT_TRUE(contains(outcome.errors, message));
    EXPECT_TRUE(eventually([&] { return processes_given(scratch.path("")) == 0; }));
  }
  EXPECT_EQ(Json::parse(output_of(linksmith({"ctl", "list", "--json"}))).at("networks"), Json::array());
}

TEST_F(LabLife, StartCommandsRunInOrderAndAreLogged) {
  const Scratch logs;
  TestLab lab(one_link("") + R"(nodes:
  b: {start: [sh, -c, "sleep 0.2; echo $LINKSMITH_NODE >first; echo done >&2; until rm second 2>&-; do sleep 0.02; done; exit 3"], ready: {command: [test, -s, first]}}
  a: {start: [cat, first], ready: {output: b}})",
              {"--logs", logs.path("kept")});
  EXPECT_EQ(content_of(logs.path("kept/a.log")), "b\n");
  lab.files.write("second", "");
  EXPECT_TRUE(eventually(
      [&] { return lab.shell("a", "cat /proc/[0-9]*/comm 2>/dev/null | grep -c '^sh$'") == "1\n"; }));
  EXPECT_TRUE(contains(lab.stop().at("warnings").dump(), "b: 'sh' ended with status 3"));
  EXPECT_EQ(content_of(logs.path("kept/b.log")), "done\n");
}

// A stopped run stands in for one that the kernel is still taking apart: both listen, and do not answer.
TEST_F(LabLife, ARunThatIsDyingGivesUpItsName) {
  TestLab first(one_link(""));
  kill(first.process().id(), SIGSTOP);
  Running second(linksmith({"run", first.files.path("net.yaml"), "--name", "lab"}));
  second.id();
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  kill(first.process().id(), SIGKILL);
  EXPECT_TRUE(second.ready());
}

TEST_F(LabLife, TwoRunSideBySide) {
  const Scratch scratch;
  const std::string file = scratch.write("twin.yaml", one_link(""));
  Running first(linksmith({"run", file}));
  ASSERT_TRUE(first.ready());
  EXPECT_EQ(output_of(linksmith({"exec", "a", "--", "hostname"})), "a\n");
  Running second(linksmith({"run", file}));
  ASSERT_TRUE(second.ready());
  EXPECT_TRUE(contains(outcome_of(linksmith({"ctl", "stats"})).errors,
                       "2 networks are running; choose one with --name: twin-2, twin"));
  EXPECT_TRUE(contains(outcome_of(linksmith({"run", file, "--name", "twin"})).errors,
                       "a network named 'twin' is running"));
  output_of(linksmith({"ctl", "--name", "twin", "down", "wan"}));
  EXPECT_EQ(outcome_of(linksmith({"exec", "a", "--name", "twin", "--", "ping", "-c1", "-W0.2", "b"})).status,
            1);
  output_of(linksmith({"exec", "a", "--name", "twin-2", "--", "ping", "-c1", "b"}));
  output_of(linksmith({"ctl", "stop", "--name", "twin"}));
  EXPECT_EQ(first.finish().status, 0);
  EXPECT_EQ(Json::parse(output_of(linksmith({"ctl", "list", "--json"}))).at("networks").at(0).at("process"),
            second.id());
}

TEST_F(LabLife, ExecPassesOnStatusesAndSignalsAndNamesStayText) {
  TestLab lab("links: {';x': {between: ['$(>made)', '..']}}\nnodes: {..: {start: [pwd]}}");
  EXPECT_EQ(lab.shell("$(>made)", "hostname"), "$(>made)\n");
  EXPECT_EQ(lab.files.names(), std::set<std::string>{"net.yaml"});
  EXPECT_EQ(outcome_of(lab.in("..", {"sh", "-c", "exit 9"})).status, 9);
  EXPECT_EQ(outcome_of(lab.in("..", {"no-such-program"})).status, 125);
  const Outcome unknown = outcome_of(lab.in("...", {"true"}));
  EXPECT_EQ(unknown.status, 125);
  EXPECT_TRUE(contains(unknown.errors, "there is no node '...'; the nearest is '..'"));
  Running trapping(lab.in("..", {"sh", "-c", "trap 'exit 5' INT; echo set; while :; do sleep 0.05; done"}));
  ASSERT_TRUE(trapping.wait_for("set"));
  EXPECT_EQ(trapping.interrupt().status, 5);
  EXPECT_EQ(outcome_of(linksmith({"ctl", "stats", "--name", "../lab"})).status, 2);
}

// An ordinary user of a new user namespace has no privilege over anything.
TEST_F(LabLife, NeedsNoRootAndNamesWhatItLacks) {
  const Scratch scratch;
  const Words run = linksmith(
      {"run",
       scratch.write("net.yaml",
                     "links: {in: {between: [a, n]}, out: {between: [n, b]}}\nnodes: {n: {nat: out}}"),
       "--", "linksmith", "exec", "a", "--", "linksmith", "exec", "n", "--", "ping", "-c1", "b"});
  const Words as_user{"unshare", "--map-user=1000", "--map-group=1000"};
  EXPECT_TRUE(contains(output_of(as_user + run), "1 received"));
  const Outcome refused = outcome_of(
      Words{"unshare", "-r", "sh", "-c", R"(echo 1 >/proc/sys/user/max_user_namespaces; exec "$@")", "sh"} +
      as_user + run);
  EXPECT_EQ(refused.status, 125);
  EXPECT_TRUE(contains(refused.errors, "a lab needs root, or the right to make user namespaces"));
}

TEST_F(LabLife, AnIdleLabSleepsUnlessItIsToldToSpin) {
  const auto busy_share = [](const Words& options) {
    TestLab lab(one_link("rate: 1Mbit, delay: 1ms"), options);
    // The time for which its threads have run. One that spins may also have had to wait for a CPU.
    const auto wanted = [&] {
      double sum = 0;
      for (const auto& thread :
           std::filesystem::directory_iterator(fmt::format("/proc/{}/task", lab.process().id()))) {
        std::array<double, 2> nanoseconds{};
        std::ifstream(thread.path() / "schedstat") >> nanoseconds[0] >> nanoseconds[1];
        sum += nanoseconds[0] + (options.empty() ? 0 : nanoseconds[1]);
      }
      return sum / 1e9;
    };
    const double before = wanted();
    std::this_thread::sleep_for(std::chrono::seconds(1));
    return wanted() - before;
  };
  EXPECT_LT(busy_share({}), 0.15);
  EXPECT_GT(busy_share({"--poll", "busy"}), 0.5);
}

}  // namespace
}  // namespace linksmith
