// linksmith run: emulates a topology between ports and namespaces.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "commands.h"
#include "core/machine.h"
#include "core/spelling.h"
#include "core/stop_signal.h"
#include "core/units.h"
#include "journal_options.h"
#include "network_options.h"
#include "report/console.h"
#include "report/report.h"
#include "report/run_report.h"
#include "runtime/control/foreground_run.h"
#include "runtime/control/running_network.h"
#include "tools/shadow/tap/live_shadow.h"
#include "tools/verify/networks/measure.h"
#include "verify_options.h"

namespace linksmith {
namespace {

using namespace std::chrono_literals;

constexpr Usage run_usage{
    "run", "[TOPOLOGY] [OPTIONS] [-- COMMAND...]",
    "Emulate a network until Ctrl-C, --duration, or the end of COMMAND. Each node without a port becomes\n"
    "a network namespace, in which 'linksmith exec' runs commands. Without a topology file, the flags\n"
    "describe one link from a to b, alike in both directions.",
    "linksmith run net.yaml -- linksmith exec client -- ping -c 3 server\n"
    "  linksmith run --port eth1 --port eth2 --rate 100Mbit --delay 20ms --loss 0.1%"};

std::optional<Duration> probe_interval_of(const CommandLine& line) {
  const auto parse = [](std::string_view text) { return parse_duration_within(text, 1ms, 1h); };
  const std::optional<Duration> given = line.read("probe-interval", parse);
  return given || !line.has("probe") ? given : 100ms;
}

EmulatorOptions options_of(const CommandLine& line) {
  const auto polling = [](std::string_view text) {
    return static_cast<Polling>(choose_word(text, polling_names));
  };
  return {line.read("poll", polling).value_or(Polling::automatic),
          LatenessRule{line.read("max-lateness", parse_time_limit)}, line.has("verbose"),
          probe_interval_of(line), tell};
}

// The topology from the file or the link flags, with the run options applied.
Topology topology_to_run(const CommandLine& line, std::optional<std::uint64_t> seed = std::nullopt) {
  Topology topology = topology_from(line);
  apply_run_options(line, topology, seed);
  if (!line.has("pass-carrier")) return topology;
  if (!line.has("port"))
    line.refuse("--pass-carrier goes with --port; in a topology file, give the link 'pass_carrier: true'");
  topology.links[0].passes_carrier = true;
  return topology;
}

NetworkOptions network_options(const CommandLine& line, const Topology& topology) {
  NetworkOptions options;
  options.emulator = options_of(line);
  options.journal = journal_options(line, topology);
  options.journal.to_unix_time = -wall_clock_epoch().time_since_epoch();
  if (line.has("name")) options.name = line.required("name");
  if (line.has("logs")) options.logs = line.required("logs");
  if (line.has("metrics")) options.metrics = {line.required("metrics"), CommandLine::place_of("metrics")};
  options.extension = shadow::LiveShadow::make;
  options.reread = [&line, seed = topology.seed] {
    if (line.operands().empty())
      throw InputError("the network was started from flags, so there is no file to reload");
    return topology_to_run(line, seed);
  };
  return options;
}

void prepare_verification(const CommandLine& line, const Topology& topology,
                          std::optional<verify::Session>& session, NetworkOptions& options) {
  if (!line.has("verify")) {
    if (const std::optional<std::string_view> name = given_check_option(line))
      line.refuse(fmt::format("--{} is for --verify", *name));
    return;
  }
  if (!needs_lab(topology)) {
    line.refuse(
        "--verify probes from inside a lab's nodes, and every node here has a port; check the links with "
        "'linksmith verify --in-process', or watch them with --probe");
  }
  verify::Session& opened = session.emplace(verify::Mode::lab, verify_settings_of(line, verify::Mode::lab),
                                            topology, std::nullopt, report_files_of(line));
  verify::require_before_use(opened, options, line.has("strict"), line.has("json"));
}

int run(Arguments arguments, Arguments command_words) {
  CommandLine line(run_usage);
  line.add("port", CommandLine::Takes::many_values, "SPEC",
           "a PCI address, a kernel interface or a DPDK virtual device; give two");
  line.flag("pass-carrier", "drop each port's carrier while the other has none");
  add_link_options(line);
  line.option("duration", "TIME", "stop after this long");
  add_run_options(line, {"seed", "memory", "cores", "workers", "queues", "eal"});
  line.option("poll", "MODE", "busy, sleep, or auto: sleep unless a port is a DPDK device");
  line.option("max-lateness", "TIME",
              "the run is not valid if 1% of packets are later (default: by the path's round trip)");
  line.option("name", "NAME", "for exec, ctl and top (default: the file's, without its ending)");
  line.option("logs", "DIR",
              "for the output of the nodes' start commands (default: beside the control socket)");
  line.option("metrics", "[ADDRESS:]PORT",
              "serve figures to Prometheus, on loopback unless there is an address");
  line.flag("probe", "keep a trickle of probes crossing each direction, for top and the metrics");
  line.option("probe-interval", "TIME", "from probe to probe in one direction (default: 100ms)");
  line.flag("verify", "check the lab first, and go on only if nothing fails; the next options are for this");
  add_check_options(line);
  add_journal_options(line);
  add_result_options(line);
  line.flag("verbose,v", "show DPDK's log");
  if (!line.parse(arguments, 1)) return 0;
  if (line.operands().empty() &&
      (line.has("port") ? line.values("port").size() != 2 : link_flags_in(line).empty()))
    line.refuse("give a topology file, --port twice, or the keys of a link between two namespaces");

  Topology topology = topology_to_run(line);
  const std::optional<Duration> duration = line.read("duration", parse_running_time);
  NetworkOptions options = network_options(line, topology);
  const bool output_taken = journal_takes_standard_output(line, options.journal);

  catch_stop_signals();
  std::optional<verify::Session> session;
  prepare_verification(line, topology, session, options);
  const bool command_has_output = !command_words.empty();
  const FinishedRun finished =
      run_network(std::move(topology), options,
                  {duration,
                   {command_words.begin(), command_words.end()},
                   line.has("json") || output_taken ? STDERR_FILENO : STDOUT_FILENO});
  const RunResult& result = finished.result;
  const Json verification = session ? json_of(session->result()) : Json();
  const Report report{[&] { return run_as_text(result, finished.topology); },
                      [&] {
                        return run_as_json(result, finished.topology, default_mtu, finished.topology.inputs(),
                                           session ? &verification : nullptr);
                      }};
  report.print(line.has("json"), command_has_output || output_taken ? stderr : stdout);
  const ExitStatus status = status_of(result, line);
  if (!finished.command_status) return static_cast<int>(status);
  return status == ExitStatus::success ? *finished.command_status : own_failure;
}

}  // namespace

int run_command(Arguments arguments) {
  const auto dashes = std::ranges::find(arguments, "--");
  if (dashes == arguments.end()) return run(arguments, {});
  try {
    if (dashes + 1 == arguments.end()) throw InputError("a command must follow '--'");
    return run({arguments.begin(), dashes}, {dashes + 1, arguments.end()});
  } catch (const std::exception& error) {
    report_error(error);
    return own_failure;
  }
}

}  // namespace linksmith
