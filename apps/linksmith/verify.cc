// linksmith verify: measures a network against its description.
#include <fmt/core.h>

#include <set>

#include "base/machine.h"
#include "base/stop_signal.h"
#include "base/units.h"
#include "commands.h"
#include "console.h"
#include "engine/in_process_network.h"
#include "network_options.h"
#include "topology/advice.h"
#include "topology/reader.h"
#include "verify/verifier.h"
#include "verify/verify_report.h"

namespace linksmith {
namespace {

constexpr Usage verify_usage{
    "verify", "TOPOLOGY [OPTIONS]",
    "Build the topology, send probes across every direction, and compare connectivity, bandwidth,\n"
    "one-way latency and loss with what the file says.",
    "linksmith verify configs/wan.yaml"};

Duration parse_budget(std::string_view text) {
  const Duration budget = parse_duration(text);
  if (budget < std::chrono::milliseconds(100)) throw InputError("it must be at least 100ms");
  return budget;
}

// With real ports in the file, a pass in-process could be taken for a pass of the real network.
void require_mode(const Topology& topology) {
  for (const Link& link : topology.links) {
    for (const auto& port : link.ports) {
      if (!port) continue;
      throw InputError(port->place,
                       "the file names ports, so say what to measure: --in-process checks the network "
                       "as linksmith builds it, and leaves the ports alone");
    }
  }
}

std::vector<std::string> unprobed_links(const Topology& expected, const Topology& built) {
  std::set<DirectionName> probed;
  for (const LinkDirection& direction : expected.directions()) probed.insert(direction.name());
  std::vector<std::string> warnings;
  for (const Link& link : built.links) {
    if (probed.contains(LinkDirection(link, 0).name())) continue;
    warnings.push_back(
        fmt::format("{}: the expected topology has no link '{}' between {} and {}, so no probe crossed it",
                    link.place.text, link.name, link.nodes[0], link.nodes[1]));
  }
  return warnings;
}

// The checks are of the network as it starts.
Topology read_unscheduled(const std::string& path) {
  Topology topology = read_topology(path);
  if (topology.links.empty()) throw InputError({path}, "it has no link to verify");
  if (!std::exchange(topology.events, {}).empty())
    topology.notes.push_back(path + ": its events were left out, so the network was measured as it starts");
  return topology;
}

void measure(Verification& verification, const Standards& standards, bool verbose) {
  const StatusLine status;
  status.show("starting");
  InProcessNetwork network(verification.built(), verbose);
  const Time started = machine_time();
  verification.checks = verify(
      verification.expected, network, standards, [&](Quantity quantity, std::size_t count, int attempt) {
        status.show(fmt::format(
            "measuring {} in {} direction{}{}", quantity_names[static_cast<std::size_t>(quantity)], count,
            count == 1 ? "" : "s", attempt == 1 ? "" : fmt::format(", attempt {}", attempt)));
      });
  verification.duration = machine_time() - started;
  for (std::string& warning : network.close()) verification.warnings.push_back(std::move(warning));
}

}  // namespace

int verify_command(Arguments arguments) {
  CommandLine line(verify_usage);
  line.flag("in-process", "measure the network as linksmith builds it, on in-process ports");
  line.option("actual", "FILE", "build this topology instead, and still expect TOPOLOGY");
  line.option("budget", "TIME", "the longest that one check may send probes for (default: 10s)");
  add_run_options(line, {"seed", "memory", "cores", "eal"});
  line.flag("json", "print the result as JSON");
  line.flag("verbose,v", "show DPDK's log");
  if (!line.parse(arguments, 1)) return 0;

  Verification verification{read_unscheduled(line.operand("topology file")), std::nullopt};
  if (!line.has("in-process")) require_mode(verification.expected);
  if (line.has("actual")) {
    Topology& actual = verification.actual.emplace(read_unscheduled(line.required("actual")));
    if (!actual.seed && verification.expected.seed) actual.use_seed(*verification.expected.seed);
  }
  apply_run_options(line, verification.actual ? *verification.actual : verification.expected);
  if (verification.actual && (line.has("seed") || !verification.expected.seed))
    verification.expected.use_seed(*verification.actual->seed);
  verification.warnings = advice_on(verification.expected);
  for (std::string& warning : unprobed_links(verification.expected, verification.built())) {
    verification.warnings.push_back(std::move(warning));
  }
  const Standards standards{.budget = to_seconds(line.read("budget", parse_budget).value_or(default_budget))};

  catch_stop_signals();
  measure(verification, standards, line.has("verbose"));
  warn(verification.warnings);
  fmt::print("{}",
             line.has("json") ? verification_as_json(verification) : verification_as_text(verification));
  const Verdict verdict = overall_verdict(verification.checks);
  if (verdict == Verdict::pass) return 0;
  return static_cast<int>(verdict == Verdict::fail ? ExitStatus::check_failed : ExitStatus::could_not_run);
}

}  // namespace linksmith
