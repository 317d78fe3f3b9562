
#include <fmt/format.h>

#include "model/yaml_format/writers.h"
#include "support/refusal.h"
#include "support/topologies.h"
#include "tools/shadow/policy_checker.h"

namespace linksmith::shadow {
namespace {

constexpr const char* three_functions = R"(
links:
  in: {between: [client, a]}
  ab: {between: [a, b]}
  bc: {between: [b, c]}
  out: {between: [c, server]}
nodes:
  c: {vm: {kernel: k, shell: false}}
)";

std::string complaint_about(const std::string& text) {
  const Scratch files;
  const std::string message = refusal([&] {
    const Plan plan = read_plan(files.write("plan.yaml", text));
    const ShadowSetup setup(plan, topology_of(three_functions));
    const PolicyChecker checker(setup, {}, Time{});
  });
  return message.starts_with(files.path("")) ? message.substr(files.path("").size()) : message;
}

TEST(ShadowPlan, FaultsAreNamedWithTheirLines) {
  const std::string policy = "chain: [a, b]\npolicies:\n  p: {arrives: true, ";
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"duration: 1s", "plan.yaml:1: say which functions to test"},
           {"chains: [a, b]", "plan.yaml:1: chains: give each a name"},
           {"chain: [a, a]", "'a' is in the chain twice"},
           {"\nchain: [a, cleint]", "plan.yaml:2: there is no node 'cleint'; the nearest is 'client'"},
           {"chain: [a]\nbase: plan.yaml", "plan.yaml:2: base: plans are based on each other in a circle"},
           {"chain: [a]\nbase: gone.yaml", "plan.yaml:2: base: "},
           {"chain: [a]\nchanges: {b: true}", "plan.yaml:2: there is no function 'b'"},
           {"chain: [c]\nchanges: {c: reboot}", "plan.yaml:2: this is typed at the machine's shell"},
           {"chain: [a]\nchanges: {a: {run: x, files: [gone]}}", "gone"},
           {"chain: [a]\nchanges: {a: {new: }}", "plan.yaml:2: the network has a 'a' already"},
           {"chain: [x, a]\nchanges: {x: {new: }}",
            "plan.yaml:2: say with 'link' where 'x' goes; 'a', beside it in the chain, is on in, ab"},
           {"chain: [a]\nhistory: {in: 3 connections}",
            "plan.yaml:2: a history is that of a node or an address"},
           {"chain: [a]\ntraffic: {synthetic: false, scale: 2}",
            "plan.yaml:2: scale: this is for synthetic traffic"},
           {"chain: [a]\nclone: {after: 25h}", "it is at most 24 hours"},
           {policy + "from: client}", "plan.yaml:3: p: a policy needs 'path'"},
           {policy + "path: [a, c]}", "there is no function 'c'"},
           {policy + "path: a, to: sever}",
            "plan.yaml:3: to: there is no node, link or address 'sever'; the nearest is 'server'"},
           {policy + "path: a, match: tcp prot 80}",
            "plan.yaml:3: match: 'tcp prot 80' is not a libpcap filter"},
           {policy + "path: a, after: 10}",
            "plan.yaml:3: after: '10' is not understood; write '10 failed connections'"}})
    EXPECT_TRUE(contains(complaint_about(text), message));
}

TEST(ShadowPlan, IsReadUpToEachLimitAndRefusedPastIt) {
  struct Limit {
    std::string start;
    std::string item;  // with its number in place of {}
    std::string end;
    std::size_t most;
    std::string of;
  };
  const std::string policy = "chain: [a]\npolicies:\n  p:\n    arrives: true\n";
  for (const auto& [start, item, end, most, of] : std::vector<Limit>{
           {"chains:\n", "  c{}: [a]\n", "", 64, "64 chains"},
           {"chain: [a]\npolicies:\n", "  p{}: {{path: a, arrives: true}}\n", "", 1000, "1000 policies"},
           {"chain: [a]\npolicies:\n  ", "p", ": {path: a, arrives: true}", 255, "255 bytes"},
           {policy + "    path:\n", "    - [a]\n", "", 64, "64 paths"},
           {policy + "    path:\n", "    - a\n", "", 64, "64 functions"},
           // The node has two addresses.
           {policy + "    path: a\n    from:\n", "    - b\n", "", 50'000, "100000 addresses"},
           {"chain: [a]\nhistory:\n", "  10.0.{}.1: 10000 connections\n", "", 100, "1000000 connections"}}) {
    std::string text = start;
    for (std::size_t i = 0; i < most; ++i) text += fmt::format(fmt::runtime(item), i);
    const Scratch files;
    const Plan plan = read_plan(files.write("plan.yaml", text + end));
    const ShadowSetup setup(plan, topology_of(three_functions));
    EXPECT_NO_THROW(PolicyChecker(setup, {}, Time{})) << of;
    text.append(fmt::format(fmt::runtime(item), most)).append(end);
    EXPECT_TRUE(contains(complaint_about(text), "over the limit of " + of));
  }
}

TEST(ShadowPlan, TakesFromItsBaseWhatItLacks) {
  const Scratch files;
  files.write("base.yaml",
              "chains: {both: [a, b]}\nduration: 7s\ntraffic: {capture: day.pcap}\npolicies:\n"
              "  p: {after: 3 Failed connections within 1 min, path: [[b], both], arrives: no}\n");
  const Plan plan = read_plan(files.write("more/plan.yaml", "base: ../base.yaml\nduration: 2s\n"));
  EXPECT_EQ(plan.duration, std::chrono::seconds(2));
  EXPECT_EQ(plan.capture.value_or("").lexically_normal(), files.path("day.pcap"));
  EXPECT_EQ(plan.policies.at(0).paths, (std::vector<Path>{{1}, {0, 1}}));
  EXPECT_EQ(connection_count_text(plan.policies[0].after.value_or(ConnectionCount{})),
            "3 failed connections within 60s");
  EXPECT_EQ(plan.inputs.size(), 2U);
}

TEST(Machines, AreWrittenAsTheyWereRead) {
  const std::string written = topology_as_yaml(topology_of(one_link("ports: {b: tap0}") + R"(nodes:
  a: {vm: {kernel: /k, initrd: /i, append: x y, disks: [/d], memory: 1GiB, cpus: 2, accel: tcg, args: -usb, files: /f, boot_timeout: 9s}}
  b: {vm: {qmp: /q, netdevs: n, shell: false}}
)"));
  for (const char* const part :
       {"kernel: /k", "initrd: /i", "append: x y", "disks: [/d]", "memory: 1024MiB", "cpus: 2", "accel: tcg",
        "args: [-usb]", "files: [/f]", "boot_timeout: 9s", "qmp: /q", "netdevs: [n]", "shell: false"})
    EXPECT_TRUE(contains(written, part));
  EXPECT_EQ(topology_as_yaml(topology_of(written)), written);
}

TEST(Machines, KeysThatCannotGoTogetherAreRefused) {
  for (const auto& [keys, message] : std::vector<std::pair<std::string, std::string>>{
           {"vm: {}", "give a 'kernel' or 'disks'"},
           {"vm: {qmp: q, memory: 1GiB}", "memory: with 'qmp' the machine runs already"},
           {"vm: {disks: d, initrd: i}", "initrd: this goes with 'kernel'"},
           {"vm: {kernel: k, memory: 256}", "from 16MiB"},
           {"vm: {kernel: k, files: [a/x, b/x]}", "two are named 'x'"},
           {"vm: {kernel: k, shell: false}, start: x", "start: this is typed at the machine's shell"}}) {
    const std::string text = one_link("") + "nodes: {a: {" + keys + "}}";
    EXPECT_TRUE(contains(refusal([&] { topology_of(text); }), message));
  }
}

}  // namespace
}  // namespace linksmith::shadow
