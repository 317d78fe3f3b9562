#include "tools/verify/networks/measure.h"

#include <fmt/format.h>

#include "model/topology/lint.h"
#include "report/console.h"
#include "tools/verify/networks/in_process_network.h"
#include "tools/verify/networks/lab_network.h"
#include "tools/verify/networks/port_network.h"

namespace linksmith::verify::inline networks {
namespace {

void examine_lab(NetworkOptions& options, std::function<void(ProbeNetwork&)> examine) {
  options.examine = [examine = std::move(examine)](Lab& lab, Emulator& emulator,
                                                   const std::function<void()>& start_services) {
    LabNetwork network(lab, emulator);
    start_services();
    network.open_sockets();
    examine(network);
    lab.forget_neighbours();
  };
}

void add_warnings(Verification& verification, const std::vector<std::string>& warnings) {
  verification.warnings.insert(verification.warnings.end(), warnings.begin(), warnings.end());
}

void measure_in_process(Session& session, bool verbose) {
  InProcessNetwork network(session.result().built(), verbose);
  session.measure(network);
  add_warnings(session.result(), network.close());
}

// Every node is a namespace, and the file's own traffic stays off.
void measure_in_lab(Session& session, bool verbose) {
  Topology topology = session.result().built();
  for (Link& link : topology.links)
    link.ports = {}, link.vlans = {}, link.passes_carrier = false, link.queues = 0;
  topology.dataplane.queues.reset();
  topology.traffic.clear();
  NetworkOptions options;
  options.emulator.verbose = verbose;
  examine_lab(options, [&](ProbeNetwork& network) { session.measure(network); });
  RunningNetwork lab(std::move(topology), options);
  add_warnings(session.result(), lab.warnings());
  add_warnings(session.result(), lab.service_warnings());
}

void measure_external(Session& session, const AgentOptions& options, bool verbose) {
  Verification& verification = session.result();
  if (options.via || first_via(verification.expected)) {
    AgentNetwork network(verification.expected, options);
    session.measure(network);
    verification.agents = network.agents();
    verification.lost_agents = network.losses();
    add_warnings(verification, network.notes());
    for (const auto& [node, loss] : verification.lost_agents) verification.warnings.push_back(loss);
    return;
  }
  PortNetwork network(verification.expected, from_seconds(verification.verify_settings.latency_tolerance),
                      verbose);
  session.measure(network);
}

}  // namespace

std::optional<Place> first_port(const Topology& topology) {
  for (const LinkDirection& direction : topology.directions()) {
    if (const auto& port = direction.link().ports[direction.side()]) return port->place;
  }
  return std::nullopt;
}

std::optional<Place> first_via(const Topology& topology) {
  const auto node =
      std::ranges::find_if(topology.node_settings, [](const Node& each) { return !each.via.empty(); });
  return node == topology.node_settings.end() ? std::nullopt : std::optional(node->place);
}

void measure_network(Session& session, const AgentOptions& agents, bool verbose) {
  Verification& verification = session.result();
  const std::vector<std::string> advice = verification.mode == Mode::external
                                              ? verification.expected.notes
                                              : lint_warnings(verification.expected);
  verification.warnings.insert(verification.warnings.begin(), advice.begin(), advice.end());
  if (!session.readers_agree()) return;
  if (verification.mode == Mode::in_process) return measure_in_process(session, verbose);
  verification.mode == Mode::lab ? measure_in_lab(session, verbose)
                                 : measure_external(session, agents, verbose);
}

void require_before_use(Session& session, NetworkOptions& options, bool is_strict, bool prints_json) {
  const auto conclude = [&session, is_strict, prints_json] {
    const Verification& verification = session.result();
    const Verdict verdict = verification.verdict();
    const bool is_refused = verdict == Verdict::fail || (verdict != Verdict::pass && is_strict);
    warn(verification.warnings);
    fmt::print(stderr, "{}", verification_as_text(verification));
    if (is_refused && prints_json) fmt::print("{}", verification_as_json(verification));
    session.write_reports();
    if (verdict == Verdict::fail)
      throw Error(ExitStatus::check_failed,
                  "the network is not the one described, so it was not handed over");
    if (is_refused)
      throw RunError("the network could not be shown to be the one described, and --strict forbids going on");
  };
  if (!session.readers_agree()) conclude();
  examine_lab(options, [&session, conclude](ProbeNetwork& network) {
    session.measure(network);
    conclude();
  });
}

}  // namespace linksmith::verify::inline networks
