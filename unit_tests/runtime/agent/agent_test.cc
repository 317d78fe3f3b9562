#include <csignal>
#include <nlohmann/json.hpp>
#include <thread>

#include "core/machine.h"
#include "core/process/job.h"
#include "runtime/agent_client/agent_pool.h"
#include "runtime/agent_client/via.h"
#include "support/refusal.h"
#include "support/scratch.h"
#include "support/topologies.h"
#include "tools/verify/networks/addresses.h"

namespace linksmith {
namespace {

using namespace verify;

HostInterface interface_at(const std::string& name, const std::string& address, bool login = false) {
  const Prefix prefix = parse_prefix(address);
  return {1, name, {{static_cast<std::uint32_t>(prefix.address.number), prefix.length}}, true, false, login};
}

// For each end: its interface, or else its trouble.
std::vector<std::string> ends_found(const std::string& net,
                                    const std::map<std::uint32_t, std::vector<HostInterface>>& interfaces,
                                    const std::vector<std::string>& ignored = {}) {
  const Topology topology = topology_of(net);
  std::vector<std::string> found;
  for (const HostEnd& own : find_host_ends(lay_out(topology), interfaces, ignored).ends)
    found.push_back(own.end.state == End::State::ready ? own.end.interface : own.end.trouble);
  return found;
}

TEST(HostEnds, AnAddressInTheFileDecides) {
  const std::string net =
      one_link("subnet: 192.0.2.0/24") + "nodes: {a: {address: 192.0.2.7}, b: {address: 192.0.2.8}}";
  const std::vector a{interface_at("x", "10.0.0.1/24"), interface_at("y", "192.0.2.7/24", true)};
  EXPECT_EQ(ends_found(net, {{0, a}, {1, {interface_at("z", "192.0.2.8/24")}}}),
            (std::vector<std::string>{"y", "z", "x"}));
  EXPECT_EQ(ends_found(net, {{0, a}, {1, {interface_at("z", "10.0.0.2/24")}}}).at(1),
            "'b' has no interface with the address 192.0.2.8; it has 10.0.0.2/24 on z");
}

TEST(HostEnds, WithoutOneTheSubnetThatOnlyTheNodesShareDoes) {
  const auto host = [](const std::string& number, bool login) {
    return std::vector{interface_at("control", "172.16.0." + number + "/16", login),
                       interface_at("docker0", "172.17.0.1/16"),
                       interface_at("data", "192.0.2." + number + "/24")};
  };
  const std::vector<std::string> data{"data", "data", "docker0", "docker0"};
  EXPECT_EQ(ends_found(one_link(""), {{0, host("1", true)}, {1, host("2", true)}}), data);
  EXPECT_EQ(ends_found(one_link(""), {{0, host("1", false)}, {1, host("2", false)}}, {"control"}), data);
  EXPECT_TRUE(contains(ends_found(one_link(""), {{0, host("1", false)}, {1, host("2", false)}}).at(0),
                       "not clear which interfaces"));
}

TEST(Via, PutsTheNodeAndTheAgentInPlace) {
  const auto commands = [](const CommandWords& via, const std::string& node) {
    return agent_commands({via, {"--via"}}, node, "/opt/agent");
  };
  EXPECT_EQ(commands({"ssh", "me@{node}.lab"}, "n-1"),
            (std::vector<CommandWords>{{"ssh", "me@n-1.lab", "/opt/agent"}}));
  EXPECT_EQ(commands({"sh", "-c", "{agent} 2>log"}, "a;b"),
            (std::vector<CommandWords>{{"sh", "-c", "/opt/agent 2>log"}}));
  EXPECT_EQ(commands({"srun", "bin/linksmith-agent"}, "a"),
            (std::vector<CommandWords>{{"srun", "bin/linksmith-agent"}}));
  for (const char* const name : {"-oProxyCommand=x", "a;b", "$(x)", "a`x`", "{agent}"})
    EXPECT_TRUE(contains(refusal([&] { commands({"ssh", "{node}"}, name); }), "cannot stand for {node}"));
}

TEST(AgentPool, LosesAnAgentWithAnotherVersionOfTheProtocol) {
  for (const std::string_view method : {"hello", "open"}) {
    AgentPool pool(std::chrono::seconds(30));
    for (const std::string version : {"1", "2"}) {
      const std::string answer = R"({"jsonrpc": "2.0", "id": 1, "result": {"version": )" + version + "}}";
      pool.add("v" + version, {CommandWords{"sh", "-c", R"(read -r request; echo "$0")", answer}});
    }
    std::vector<std::size_t> taken;
    pool.call(
        std::vector<std::size_t>{0, 1}, method, [](std::size_t) { return Json::object(); },
        [&](std::size_t agent, const Json&) { taken.push_back(agent); });
    EXPECT_EQ(taken, std::vector<std::size_t>{0});
    EXPECT_EQ(pool.loss(0), "");
    EXPECT_TRUE(contains(pool.loss(1), "'v2' failed: its protocol has version 2, and not 1"));
  }
}

TEST(Job, ItsFolderGoesWhenItsOwnerIsKilled) {
  const Scratch scratch;
  scratch.write("kept/file", "text");
  const auto own_a_job = [&] {
    EventLoop loop;
    Job job(loop, [] { return 0; }, {}, true, scratch.path("kept"));
    const bool is_kept = job.await(std::chrono::seconds(30)) && scratch.names().contains("kept");
    return is_kept ? raise(SIGKILL) : 1;
  };
  EXPECT_EQ(ChildProcess(own_a_job, std::nullopt).final_status(), 128 + SIGKILL);
  for (const Time end = machine_time() + std::chrono::seconds(30);
       !scratch.names().empty() && machine_time() < end;)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  EXPECT_TRUE(scratch.names().empty());
}

}  // namespace
}  // namespace linksmith
