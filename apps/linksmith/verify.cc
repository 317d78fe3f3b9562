// linksmith verify: measures a network against its description.

#include <fmt/format.h>

#include <algorithm>

#include "commands.h"
#include "core/parameter_list.h"
#include "core/stop_signal.h"
#include "core/units.h"
#include "model/reader.h"
#include "network_options.h"
#include "report/console.h"
#include "results_options.h"
#include "tools/verify/networks/measure.h"
#include "verify_options.h"

namespace linksmith {

using namespace verify;

namespace {

constexpr Usage verify_usage{
    "verify", "TOPOLOGY [OPTIONS]",
    "Send probes across every direction of a network, and compare connectivity, bandwidth, one-way\n"
    "latency, jitter, loss, queues, patterns, routes and isolation with what the file says. TOPOLOGY is\n"
    "YAML, an Emulab NS script or an Emulab link map.",
    "linksmith verify configs/wan.yaml\n"
    "  linksmith verify net.yaml --lab --out results\n"
    "  linksmith verify experiment.ns --external --via 'ssh {node}'"};

constexpr auto agent_options =
    std::to_array<std::string_view>({"via", "agent", "agent-timeout", "probe-port", "ignore-interface"});

// If the file names real ports or hosts, the mode must be explicit: an in-process pass could be mistaken for
// a pass of the real network.
Mode mode_of(const CommandLine& line, const Topology& topology) {
  const auto is_given = [&](std::string_view name) { return line.has(name); };
  if (std::ranges::count_if(mode_names, is_given) > 1)
    line.refuse("give only one of --in-process, --lab and --external");
  if (const auto given = std::ranges::find_if(mode_names, is_given); given != mode_names.end())
    return static_cast<Mode>(given - mode_names.begin());
  if (line.has("via")) return Mode::external;
  const std::optional<Place> port = first_port(topology);
  if (!port && !first_via(topology)) return Mode::in_process;
  throw InputError(
      port ? *port : *first_via(topology),
      fmt::format(
          "the file names {0}, so say what to measure: --external probes the network that exists, and "
          "--in-process or --lab checks it as linksmith builds it, and leaves the {0} alone",
          port ? "ports" : "real hosts"));
}

void refuse_options_of_other_modes(const CommandLine& line, Mode mode) {
  for (const std::string_view name : agent_options) {
    if (mode != Mode::external && line.has(name)) line.refuse(fmt::format("--{} is for --external", name));
  }
  for (const std::string_view name : {"actual", "check-schedule", "memory"}) {
    if (mode == Mode::external && line.has(name))
      line.refuse(fmt::format(
          "--{} is for a network that linksmith builds, and with --external it builds none", name));
  }
}

AgentOptions agent_options_of(const CommandLine& line) {
  AgentOptions options;
  const auto parse_via = [](std::string_view text) {
    const std::vector<std::string> words = split_words(text);
    if (words.empty() || text.find("{node}") == std::string_view::npos)
      throw InputError("it needs {node} where the node's name goes, as in 'ssh {node}'");
    return Placed<CommandWords>{words, CommandLine::place_of("via")};
  };
  const auto parse_timeout = [](std::string_view text) {
    return parse_duration_within(text, std::chrono::seconds(1), std::chrono::hours(24));
  };
  options.via = line.read("via", parse_via);
  if (line.has("agent")) options.agent = line.required("agent");
  options.timeout = line.read("agent-timeout", parse_timeout).value_or(options.timeout);
  options.port = line.read("probe-port", parse_port_number);
  options.ignored = line.values("ignore-interface");
  return options;
}

Topology read_network(const std::string& path) {
  Topology topology = read_topology(path);
  if (topology.links.empty()) throw InputError({path}, "it has no link to verify");
  return topology;
}

}  // namespace

int verify_command(Arguments arguments) {
  CommandLine line(verify_usage);
  line.flag("in-process", "measure the network as linksmith builds it, on in-process ports (the default)");
  line.flag("lab", "measure it as linksmith builds it, from inside namespaces");
  line.flag("external", "measure a network that exists, through the file's ports or through agents");
  line.option("actual", "FILE", "build this topology instead, and still expect TOPOLOGY");
  add_check_options(line);
  line.option(
      "via", "COMMAND",
      "starts linksmith-agent on each node that has no 'via', as in 'ssh {node}'; implies --external");
  line.option("agent", "PATH", "of linksmith-agent on the nodes (default: as here, or else on their PATH)");
  line.option("agent-timeout", "TIME", "give up on an agent that is silent for this long (default: 15s)");
  line.option("probe-port", "PORT", "the UDP port at which agents take probes (default: a free one)");
  line.add("ignore-interface", CommandLine::Takes::many_values, "NAME",
           "an interface of a control network, never to be probed; may be repeated");
  add_run_options(line, {"seed", "memory", "cores", "workers", "eal"});
  line.option("out,o", "DIR", "also write results.json, report.html and junit.xml there");
  line.flag("json", "print the result as JSON");
  line.flag("verbose,v", "show DPDK's log");
  if (!line.parse(arguments, 1)) return 0;

  Topology expected = read_network(line.operand("topology file"));
  const Mode mode = mode_of(line, expected);
  refuse_options_of_other_modes(line, mode);
  std::optional<Topology> actual;
  if (line.has("actual")) actual = read_network(line.required("actual"));
  if (actual && !actual->seed && expected.seed) actual->use_seed(*expected.seed);
  apply_run_options(line, actual ? *actual : expected);
  if (actual && (line.has("seed") || !expected.seed)) expected.use_seed(*actual->seed);

  const std::optional<ResultsFolder> folder = folder_if_asked(line, {"junit.xml"});

  catch_stop_signals();
  Session session(mode, verify_settings_of(line, mode), expected, std::move(actual), report_files_of(line));
  const AgentOptions agents = agent_options_of(line);
  if (session.readers_agree() && mode == Mode::external && !agents.via && !first_via(expected) &&
      !first_port(expected))
    line.refuse(
        "--external needs a way into the network: 'ports' in the file, a 'via' for its nodes, or --via 'ssh "
        "{node}'");
  measure_network(session, agents, line.has("verbose"));
  const Verification& verification = session.result();
  warn(verification.warnings);
  report_of(verification).print(line.has("json"));
  session.write_reports();
  if (folder) {
    report_of(verification).write(folder->path());
    tell(fmt::format("the report is {}", (folder->path() / "report.html").string()));
  }
  if (verification.verdict() == Verdict::pass) return 0;
  return static_cast<int>(verification.verdict() == Verdict::fail ? ExitStatus::check_failed
                                                                  : ExitStatus::could_not_run);
}

}  // namespace linksmith
