#include <csignal>
#include <deque>
#include <memory>

#include "system/matrices.h"

namespace linksmith {
namespace {

// The machines 'one' and 'two', each with sshd, its own processes and its own /tmp. Of this one's files in
// /tmp they see only `shared` and the build.
class MatrixHosts : public Isolated, public MatrixRun {
 protected:
  void SetUp() override {
    Isolated::SetUp();
    uid_t inside = 0;
    uid_t outside = 0;
    std::ifstream("/proc/self/uid_map") >> inside >> outside;
    if (IsSkipped() || outside != 0) GTEST_SKIP() << "sshd needs real root";
    output_of({"ssh-keygen", "-q", "-N", "", "-t", "ed25519", "-f", shared.path("key")});
    const auto quoted = [&](const char* name) { return '"' + shared.path(name) + '"'; };
    shared.write("sshd", "HostKey " + quoted("key") + "\nAuthorizedKeysFile " + quoted("key.pub") +
                             "\nStrictModes no\nUsePAM no\nPidFile none\n");
    shared.write(
        "ssh", "IdentityFile " + quoted("key") +
                   "\nStrictHostKeyChecking no\nUserKnownHostsFile /dev/null\nBatchMode yes\nLogLevel error\n"
                   "Host one\nHostName 192.0.2.2\nHost two\nHostName 192.0.2.3\nHost deaf\nHostName "
                   "192.0.2.2\nPort 9\n");
    for (const int number : {2, 3}) {
      const std::string port = "host" + std::to_string(number);
      const Host& host = hosts.emplace_back(port, number);
      output_of(
          {"ip", "address", "add", "192.0.2.1", "peer", "192.0.2." + std::to_string(number), "dev", port});
      servers.push_back(std::make_unique<Running>(host.in(
          {"unshare", "--pid", "--mount-proc", "--kill-child", "sh", "-ec",
           R"(exec 3<"$0" 4<"$1"; mount -t tmpfs none /run; mount -t tmpfs none /tmp; mkdir -p /run/sshd "$0" "$1"
              mount -c --bind /proc/self/fd/3 "$0"; mount -c --bind /proc/self/fd/4 "$1"; /usr/sbin/sshd -D -e -f "$0/sshd" & wait)",
           shared.path(""), std::filesystem::path(linksmith({})[0]).parent_path()})));
      ASSERT_TRUE(servers.back()->wait_for("Server listening"));
    }
  }

  std::string with_ssh(const std::string& plan) const {
    return "via: [ssh, -F, \"" + shared.path("ssh") + "\", {node}]\nenv: {SHARED: \"" + shared.path("") +
           "\"}\n" + plan;
  }

  Scratch shared;
  std::deque<Host> hosts;
  std::vector<std::unique_ptr<Running>> servers;
};

TEST_F(MatrixHosts, CellsAreSpreadAndTheirLogsComeHome) {
  output_of(linksmith({"pattern", "create", "--length", "10", "--at", "1", "-o", files.path("first.pat")}));
  // Neither gets on until the other has a cell.
  const Json result = run(with_ssh(R"(conditions: {a: {delay: 1ms}, b: {egress: {patterns: [first.pat]}}}
inputs: {word: usual}
hosts:
  one:
  two: {inputs: {word: own}}
jobs: 1
build: [sh, -c, 'hostname -I >"$SHARED/built-{host}"']
prepare: [sh, -c, 'cd "$SHARED"; touch began-{host}; until test -e began-one -a -e began-two; do sleep 0.05; done']
client: [sh, -ec, 'ping -c 1 -i 0.05 -w 50 {server} >/dev/null; echo {host} {word}; echo "$(date +%s.%N) client {flow} done" >{records}']
clean: [sh, -c, 'touch "$SHARED/cleaned-{host}"'])"),
                          0);
  std::set<std::string> outputs;
  for (const Json& cell : result["cells"]) {
    const Json& only = cell["runs"][0];
    const std::string output = file("out/" + only["folder"].get<std::string>() + "/client.log");
    EXPECT_TRUE(output.starts_with(only["host"].get<std::string>()));
    outputs.insert(output);
    EXPECT_EQ(only["forward"]["dropped"].size(), cell["client"] == "b" ? 1U : 0U);
    EXPECT_TRUE(contains(file("out/events.log"), " client " + only["flow"].get<std::string>() + " done\n"));
  }
  EXPECT_EQ(outputs, (std::set<std::string>{"one usual\n", "two own\n"}));
  EXPECT_TRUE(contains(content_of(shared.path("built-two")), "192.0.2.3"));
  EXPECT_TRUE(shared.names().contains("cleaned-one") && shared.names().contains("cleaned-two"));
}

TEST_F(MatrixHosts, ALostHostsCellsMoveAndTheNextHostGetsItsConnection) {
  // The first to get a cell never ends it.
  Running matrix(command(with_ssh(R"(conditions: {a: {}, b: {}}
hosts: [one, two, deaf]
connections: 1
jobs: 1
build: [sh, -c, 'echo {host} >>"$SHARED/built"']
client: [sh, -c, 'cd "$SHARED"; test -e stuck || { echo {host} >draft; mv draft stuck; sleep 200; }']
timeout: 200s)")));
  ASSERT_TRUE(eventually([&] { return shared.names().contains("stuck"); }));
  const std::string first = content_of(shared.path("stuck"));
  EXPECT_EQ(content_of(shared.path("built")), first);
  servers[first == "one\n" ? 0 : 1].reset();
  const Json result = result_of(matrix.finish(), 0);
  for (const Json& cell : result["cells"])
    EXPECT_EQ(cell["runs"][0]["host"], first == "one\n" ? "two" : "one");
  EXPECT_TRUE(contains(result["warnings"].dump(), '\'' + first.substr(0, 3) + "' takes no more cells"));
}

TEST_F(MatrixHosts, CtrlCInATerminalEndsSshTooAndStillAllIsCleanedUp) {
  const std::string mark = "SHARED=" + shared.path("");
  Running matrix(Words{"setsid"} + command(with_ssh(R"(conditions: {a: {}, real: {host: two}}
hosts: [one]
client: [sh, -c, 'setsid sleep 200 & touch "$SHARED/began-{host}"; sleep 200']
timeout: 200s
clean: [sh, -c, 'touch "$SHARED/cleaned-{host}"'])"),
                                           {"--only", "*:a"}));
  ASSERT_TRUE(eventually(
      [&] { return shared.names().contains("began-one") && shared.names().contains("began-two"); }));
  kill(-matrix.id(), SIGINT);
  EXPECT_EQ(result_of(matrix.finish(), 3)["interrupted"], true);
  EXPECT_TRUE(eventually([&] { return processes_marked(mark) == 0; }));
  for (const std::string host : {"local", "one", "two"})
    EXPECT_TRUE(eventually([&] { return shared.names().contains("cleaned-" + host); })) << host;
}

TEST_F(MatrixHosts, ARealNodeRunsThereAndMeetsItsOwnNetwork) {
  output_of(hosts[0].in({"tc", "qdisc", "add", "dev", "eth0", "root", "tbf", "rate", "4mbit", "burst", "8kb",
                         "limit", "100000"}));
  const Json result =
      run(with_ssh(R"(conditions: {fast: {rate: 50Mbit, delay: 1ms}, real: {host: one}, gone: {host: deaf}}
server: [iperf3, -s, "-1"]
client: [sh, -ec, 'iperf3 -c {server} -t 1 -C reno >/dev/null; echo "${SSH_CONNECTION##* }"; echo "0.5 client {flow} done" >{records}'])"),
          3, {"--only", "fast:*", "--only", "real:fast", "--only", "real:real"});
  EXPECT_EQ(cells_that("pass", result), (Words{"fast:fast", "fast:real", "real:fast", "real:real"}));
  EXPECT_TRUE(contains(cell_in(result, "fast", "gone")["reason"], "the real host 'deaf' cannot be used"));
  EXPECT_EQ(file("out/runs/real,fast/client.log"), "22\n");
  const Json upload = cell_in(result, "real", "fast")["runs"][0];
  EXPECT_LT(upload["goodput_bps"], 4e6);
  EXPECT_GT(upload["forward"]["payload_bytes"], 200'000);
  EXPECT_EQ(upload["forward"]["delay_s"], nullptr);
  EXPECT_EQ(upload["records"], (Json{{"done", 1}}));
  EXPECT_GT(cell_in(result, "fast", "real")["goodput_bps"], 4e6);
}

TEST_F(MatrixHosts, ARealNodesPacketsCrossItsNetworkEncrypted) {
  Running wire({"tcpdump", "-Z", "root", "--immediate-mode", "-lnAi", "host2", "udp"});
  ASSERT_TRUE(wire.wait_for("listening on"));
  // The payload spells "secret".
  run(with_ssh("conditions: {lab: {delay: 1ms}, real: {host: one}}\nclient: [ping, -c, 3, -i, 0.1, -s, 1000, "
               "-p, 736563726574, '{server}']"),
      0, {"--only", "lab:real"});
  ASSERT_TRUE(wire.wait_for("length 1052"));
  EXPECT_FALSE(contains(wire.interrupt().output, "secret"));
}

}  // namespace
}  // namespace linksmith
