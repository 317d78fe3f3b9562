// `verify --external`, on networks that the kernel shapes, and on one that another linksmith does.
#include <csignal>
#include <deque>

#include "support/topologies.h"
#include "system/checks.h"
#include "system/hosts.h"
#include "system/late_machine.h"

namespace linksmith {
namespace {

// Hosts a, r and b in a row. They share a control network with the test, at 198.51.100.1, .2 and .3.
class External : public Isolated {
 protected:
  void SetUp() override {
    Isolated::SetUp();
    if (IsSkipped()) return;
    shell("", "ip link add control up type bridge; ip address add 198.51.100.254/24 dev control");
    for (const std::string node : {"a", "r", "b"}) {
      ASSERT_TRUE(keepers_.emplace_back(Words{"unshare", "--net", "sh", "-c", "echo made; exec sleep 240"})
                      .wait_for("made"));
      ids_[node] = std::to_string(keepers_.back().id());
      shell("", ("ip link add to-" + node)
                    .append(" up master control type veth peer name mgmt netns " + ids_[node]));
      shell(node, "ip link set mgmt up; ip address add 198.51.100." + std::to_string(keepers_.size()) +
                      "/24 dev mgmt");
    }
    join("a", "r", "left", "192.0.2");
    join("r", "b", "right", "203.0.113");
    shell("r", "echo 1 >/proc/sys/net/ipv4/ip_forward");
    shell("a", "ip route add 203.0.113.0/24 via 192.0.2.2");
    shell("b", "ip route add 192.0.2.0/24 via 203.0.113.1");
  }

  void TearDown() override {
    for (const char* const interface : {"to-a", "to-r", "to-b", "control"})
      outcome_of({"ip", "link", "delete", interface});
  }

  Words in(const std::string& node) const {
    return node.empty() ? Words{} : Words{"nsenter", "--net", "--target", ids_.at(node)};
  }
  void shell(const std::string& node, const std::string& script) const {
    output_of(in(node) + Words{"sh", "-ec", script});
  }

  void join(const std::string& first, const std::string& second, const std::string& name,
            const std::string& subnet) const {
    shell(first, "ip link add " + name + " up type veth peer name " + name + " netns " + ids_.at(second) +
                     "; ip address add " + subnet + ".1/24 dev " + name);
    shell(second, "ip link set " + name + " up; ip address add " + subnet + ".2/24 dev " + name);
  }

  // The file, with a `via` for each node, and the options that go with it. `wrappers` come before the agent.
  Words described(const std::string& links, const std::map<std::string, Words>& wrappers = {}) const {
    Json nodes;
    for (const auto& [node, id] : ids_)
      nodes[node]["via"] = in(node) + (wrappers.contains(node) ? wrappers.at(node) : Words{});
    return {files.write("net.yaml", links + "\nnodes: " + nodes.dump()), "--external", "--ignore-interface",
            "mgmt"};
  }

  static constexpr const char* plain_links = "links: {left: {between: [a, r]}, right: {between: [r, b]}}";
  Scratch files;

 private:
  std::deque<Running> keepers_;
  std::map<std::string, std::string> ids_;
};

TEST_F(External, MeasuresTbfAndNftablesOverSsh) {
  uid_t inside = 0;
  uid_t outside = 0;
  std::ifstream("/proc/self/uid_map") >> inside >> outside;
  if (outside != 0) GTEST_SKIP() << "sshd needs real root";
  output_of({"ssh-keygen", "-q", "-N", "", "-t", "ed25519", "-f", files.path("key")});
  const auto quoted = [&](const char* name) { return '"' + files.path(name) + '"'; };
  files.write("sshd", "HostKey " + quoted("key") + "\nAuthorizedKeysFile " + quoted("key.pub") +
                          "\nStrictModes no\nUsePAM no\nPidFile none\n");
  std::string client =
      "IdentityFile " + quoted("key") +
      "\nStrictHostKeyChecking no\nUserKnownHostsFile /dev/null\nBatchMode yes\nLogLevel error\n";
  std::deque<Running> servers;
  for (const std::string node : {"a", "r", "b"}) {
    // Each has a clock of its own, as a machine would.
    const std::string number = std::to_string(servers.size() + 1);
    servers.emplace_back(
        in(node) + Words{"unshare", "--mount", "--time", "--monotonic", number + "000", "--kill-child", "sh",
                         "-ec",
                         "mount -t tmpfs none /run; mkdir /run/sshd; exec /usr/sbin/sshd -D -e -f \"$0\"",
                         files.path("sshd")});
    ASSERT_TRUE(servers.back().wait_for("Server listening"));
    client.append("Host " + node).append("\nHostName 198.51.100." + number + '\n');
  }
  shell("a", "tc qdisc add dev left root tbf rate 20mbit burst 16kb limit 100000");
  shell("r",
        "tc qdisc add dev left root tbf rate 10mbit burst 16kb limit 100000;"
        "tc qdisc add dev right root tbf rate 30mbit burst 16kb limit 100000");
  shell("b", "tc qdisc add dev right root tbf rate 28.8mbit burst 16kb limit 100000");
  // Exactly one in 25, on the way in, and so behind the queue.
  const std::string losing =
      "nft 'add table ip t; add chain ip t c { type filter hook input priority 0; }; "
      "add rule ip t c iifname != mgmt numgen inc mod 25 == 0 drop'";
  shell("a", losing);
  shell("b", losing);
  const std::string script =
      files.write("net.ns",
                  "set ns [new Simulator]\nforeach n {a r b} { set $n [$ns node] }\n$ns rtproto Static\n"
                  "set left [$ns duplex-link $a $r 20Mb 0ms DropTail]\nset right [$ns duplex-link $r $b 30Mb "
                  "0ms DropTail]\n"
                  "tb-set-link-simplex-params $left $r 0ms 10Mb 0.04\ntb-set-link-simplex-params $right $r "
                  "0ms 30Mb 0.02\n");
  const Json result =
      verification_of({script, "--external", "--via", "ssh -F '" + files.write("ssh", client) + "' {node}",
                       "--tests", "connectivity,bandwidth,latency,jitter,loss,routing,isolation"},
                      1);
  EXPECT_EQ(result["mode"], "external");
  EXPECT_EQ(checks_that("fail", result), (Names{"right r->b loss", "right b->r bandwidth"}));
  EXPECT_EQ(checks_that("skipped", result), Names{});
  EXPECT_NEAR(check_named("left r->a bandwidth", result)["measured"], 10e6, 0.1e6);
  EXPECT_NEAR(check_named("right b->r bandwidth", result)["measured"], 28.8e6, 0.288e6);
  EXPECT_NEAR(check_named("right r->b loss", result)["measured"], 0.04, 0.001);
  EXPECT_TRUE(contains(check_named("left a->r latency", result)["reason"], "clocks"));
  EXPECT_TRUE(contains(result["warnings"].dump(), "'right' is taken to be 203.0.113.0/24"));
}

TEST_F(External, FindsTheSizeOfTbfsQueue) {
  SKIP_IF_CPUS_ARE_STOLEN();
  shell("a", "tc qdisc add dev left root tbf rate 20mbit burst 4kb limit 500000");
  shell("r", "tc qdisc add dev left root tbf rate 20mbit burst 4kb limit 40000");
  const Json result = verification_of(
      described("links: {left: {between: [a, r], rate: 20Mbit, queue: 500kB}, right: {between: [r, b]}}") +
          Words{"--tests", "queue"},
      1);
  EXPECT_EQ(checks_that("pass", result), Names{"left a->r queue"}) << result["checks"];
  EXPECT_NEAR(check_named("left r->a queue", result)["measured"], 40'000, 2000);
}

TEST_F(External, PlacesADeadDirectionAndAnExtraLink) {
  shell("b",
        "nft 'add table netdev t; add chain netdev t c { type filter hook ingress device right priority 0; "
        "policy drop; }' || "
        "nft 'add table ip t; add chain ip t c { type filter hook prerouting priority 0; }; add rule ip t c "
        "iifname right drop'");
  join("a", "b", "stray", "198.18.0");
  const Json result =
      verification_of(described(plain_links) + Words{"--tests", "connectivity,routing,isolation"}, 1);
  EXPECT_EQ(checks_that("fail", result),
            (Names{"right r->b connectivity", "a->b isolation", "b->a isolation"}));
  EXPECT_TRUE(contains(check_named("a->b isolation", result)["reason"], "from stray"));
}

TEST_F(External, APatternOfNftablesAndBroadcastsThatAreFiltered) {
  shell("r",
        "nft 'add table ip t; add chain ip t c { type filter hook input priority 0; }; "
        "add rule ip t c iifname left ip daddr 192.0.2.2 numgen inc mod 1000000 { 2, 6 } drop; add rule ip t "
        "c iifname right ip daddr 255.255.255.255 drop'");
  const Json result = verification_of(
      described(
          "links: {left: {between: [a, r], forward: {patterns: [{at: '3,7'}]}}, right: {between: [r, b]}}") +
          Words{"--tests", "pattern,isolation"},
      0);
  EXPECT_EQ(check_named("left a->r pattern", result)["measured"], 2);
  EXPECT_EQ(checks_that("skipped", result), Names{"b-> isolation"});
}

TEST_F(External, FindsLossThatOnlyLongFramesMeet) {
  shell("b",
        "nft 'add table ip t; add chain ip t c { type filter hook input priority 0; }; "
        "add rule ip t c ip length > 1000 numgen inc mod 10 0 drop'");
  const Json result = verification_of(described(plain_links) + Words{"--tests", "loss"}, 1);
  EXPECT_EQ(checks_that("fail", result), Names{"right r->b loss"});
  EXPECT_NEAR(check_named("right r->b loss", result)["measured"].get<double>(), 0.1, 0.002);
}

TEST_F(External, WaitsForDynamicRoutes) {
  shell("a", "ip route delete 203.0.113.0/24");
  const Words arguments = described(plain_links) + Words{"--tests", "routing"};
  EXPECT_EQ(check_named("a->b routing", verification_of(arguments, 1))["reason"],
            "'a' has no route to right");
  // The route comes once a has been refused one some more times.
  const std::string refusals = "awk '/^Ip: [0-9]/ { print $13 }' /proc/net/snmp";
  const Running daemon(
      in("a") + Words{"sh", "-ec",
                      "enough=$(($(" + refusals + ") + 8)); until [ $(" + refusals +
                          ") -ge $enough ]; do sleep 0.05; done; ip route add 203.0.113.0/24 via 192.0.2.2"});
  EXPECT_GT(check_named("a->b routing", verification_of(arguments + Words{"--settle", "100s"}, 0))["probes"],
            0);
}

TEST_F(External, FallsBackToRoundTripsOverASlowControlChannel) {
  const Words slow{"unshare",     "--time",
                   "--monotonic", "777",
                   "--fork",      "sh",
                   "-c",          R"(while read -r line; do sleep 0.01; printf '%s\n' "$line"; done | "$0")"};
  const Json result = verification_of(described(plain_links, {{"b", slow}}) + Words{"--tests", "latency"}, 0);
  EXPECT_FALSE(check_named("left a->r latency", result).contains("reason"));
  const Json check = check_named("right r->b latency", result);
  EXPECT_EQ(check["aspect"], "round-trip");
  EXPECT_NEAR(check["measured"], 0, 400e-6);
}

TEST_F(External, NamesAnAgentThatDiesOrHangsAndKeepsTheOtherResults) {
  // The first 60 requests take it past connectivity.
  const std::string passes =
      R"(for i in $(seq 60); do read -r line; printf '%s\n' "$line"; case $line in *finish*) break;; esac; done)";
  for (const auto& [wrapper, cause] :
       {std::pair{Words{"sh", "-c", "(" + passes + R"() | "$0"; echo out of memory >&2; exit 9)"},
                  "ended with status 9 (out of memory)"},
        {Words{"sh", "-c", "(" + passes + R"(; cat >/dev/null) | "$0")"}, "did not answer within 3 s"}}) {
    const Json result = verification_of(described(plain_links, {{"b", wrapper}}) +
                                            Words{"--tests", "connectivity,latency", "--agent-timeout", "3s"},
                                        3);
    EXPECT_EQ(result["lost_agents"], (Json{{"b", std::string("the agent on 'b' ") + cause}}));
    EXPECT_EQ(checks_that("inconclusive", result), (Names{"right r->b latency", "right b->r latency"}));
    EXPECT_EQ(checks_that("pass", result).size(), 6U);
  }
  const Json result =
      verification_of(described(plain_links, {{"a", {"false"}}}) + Words{"--tests", "latency"}, 3);
  EXPECT_TRUE(contains(result["lost_agents"]["a"], "did not start"));
  EXPECT_EQ(checks_that("pass", result), (Names{"right r->b latency", "right b->r latency"}));
}

TEST(Agent, NeedsNoLibraryAndEndsWithItsInput) {
  const Scratch root;
  std::filesystem::copy_file(std::string(linksmith({}).front()) + "-agent", root.path("agent"));
  if (!isolation_failure().empty()) GTEST_SKIP() << isolation_failure();
  const std::string answers = output_of(
      {"sh", "-c",
       R"(printf '%s\n' '{"jsonrpc": "2.0", "id": 1, "method": "hello"}' nonsense | chroot "$0" /agent)",
       root.path("")});
  EXPECT_EQ(Json::parse(answers.substr(0, answers.find('\n')))["result"]["version"], 1);
  EXPECT_EQ(Json::parse(answers.substr(answers.find('\n')))["error"]["code"], -32700);
}

class ExternalPorts : public Isolated {
 protected:
  // The box is another linksmith, between the far ends of the tester's ports.
  Json verify_box(const std::string& expected, const std::string& actual,
                  const std::array<std::string, 4>& ports, int status) const {
    const auto file = [&](const char* name, const std::string& keys, std::size_t first) {
      return files_.write(
          name,
          one_link(keys + ", ports: " + Json{{"a", ports.at(first)}, {"b", ports.at(first + 1)}}.dump()));
    };
    Running box(linksmith({"run", file("box.yaml", actual, 0), "--seed", "2"}));
    EXPECT_TRUE(box.ready());
    return verification_of({file("net.yaml", expected, 2), "--external"}, status);
  }

  Scratch files_;
};

TEST_F(ExternalPorts, KernelInterfacesAndAPattern) {
  SKIP_IF_CPUS_ARE_STOLEN();
  for (const std::string side : {"0", "1"}) {
    output_of({"ip", "link", "add", "box" + side, "type", "veth", "peer", "name", "tester" + side});
    for (const std::string& end : {"box" + side, "tester" + side})
      output_of({"ip", "link", "set", end, "addrgenmode", "none", "up"});
  }
  const std::string keys = "rate: 30Mbit, delay: 5ms, queue: 60, forward: {patterns: [{at: '1,9'}]}";
  const Json result =
      verify_box(keys, keys + ", reverse: {delay: 6ms}", {"box0", "box1", "tester0", "tester1"}, 1);
  EXPECT_EQ(checks_that("fail", result), Names{"wan b->a latency"});
  EXPECT_EQ(check_named("wan a->b pattern", result)["measured"], 2);
  EXPECT_EQ(checks_that("skipped", result), Names{"-> routing"});
  for (const char* const interface : {"box0", "box1"}) output_of({"ip", "link", "delete", interface});
}

TEST_F(ExternalPorts, DpdkDevices) {
  const auto port = [&](const char* number, const char* role) {
    return std::string("net_memif") + number + ",id=" + number + ",role=" + role +
           ",socket-abstract=no,socket=" + files_.path("memif");
  };
  const std::string keys = "rate: 30Mbit, delay: 5ms, loss: 2%";
  const Json result =
      verify_box(keys, keys + ", reverse: {rate: 29Mbit}",
                 {port("0", "server"), port("1", "server"), port("0", "client"), port("1", "client")}, 1);
  EXPECT_EQ(checks_that("fail", result), Names{"wan b->a bandwidth"});
}

}  // namespace
}  // namespace linksmith
