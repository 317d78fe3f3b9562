// linksmith run: emulates a topology between ports and namespaces.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <thread>

#include "base/machine.h"
#include "base/spelling.h"
#include "base/stop_signal.h"
#include "base/units.h"
#include "commands.h"
#include "console.h"
#include "engine/running_network.h"
#include "journal_options.h"
#include "network_options.h"
#include "report/run_report.h"
#include "run_status.h"
#include "topology/advice.h"
#include "user_command.h"
#include "verify_options.h"
#include "warden.h"

namespace linksmith {
namespace {

using namespace std::chrono_literals;

constexpr Duration tick = 20ms;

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

// The file's, or the flags', with what is given for the run.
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
  options.reread = [&line, seed = topology.seed] {
    if (line.operands().empty())
      throw InputError("the network was started from flags, so there is no file to reload");
    return topology_to_run(line, seed);
  };
  return options;
}

// Throws unless the network may be handed over.
void conclude(Inspection& inspection, const CommandLine& line) {
  const Verification& verification = inspection.result();
  const Verdict verdict = verification.verdict();
  const bool refused = verdict == Verdict::fail || (verdict != Verdict::pass && line.has("strict"));
  warn(verification.warnings);
  fmt::print(stderr, "{}", verification_as_text(verification));
  if (refused && line.has("json")) fmt::print("{}", verification_as_json(verification));
  inspection.write_reports();
  if (!refused) return;
  throw Error(verdict == Verdict::fail ? ExitStatus::check_failed : ExitStatus::could_not_run,
              verdict == Verdict::fail
                  ? "the network is not the one described, so it was not handed over"
                  : "the network could not be shown to be the one described, and --strict forbids going on");
}

void prepare_inspection(const CommandLine& line, const Topology& topology,
                        std::optional<Inspection>& inspection, NetworkOptions& options) {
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
  if (!inspection.emplace(line, Mode::lab, topology, std::nullopt).stands()) conclude(*inspection, line);
  options.examine = [&](ProbeNetwork& network) {
    inspection->measure(network);
    conclude(*inspection, line);
  };
}

// Returns at a stop signal, at `end`, or when the command or the network has ended.
void watch(RunningNetwork& network, Time end, UserCommand* command) {
  // A command has the terminal to itself.
  std::optional<StatusLine> status;
  if (command == nullptr) status.emplace();
  Time next_status{};
  for (Time now = machine_time(); now < end && stop_signal() == 0; now = machine_time()) {
    if (command != nullptr && command->ended()) return;
    // It may be the command that asked, as the last thing that it does.
    if (!network.goes_on(now)) end = std::min(end, now + (command == nullptr ? 0ms : 500ms));
    if (const std::vector<std::string> news = network.news(now); !news.empty()) {
      if (status) status->show("");
      std::ranges::for_each(news, tell);
    }
    if (status && status->visible() && now >= next_status) {
      next_status = now + 500ms;
      status->show(run_status(network.stats()));
    }
    const Duration rest = std::min(end - now, tick);
    command != nullptr ? command->await(rest) : std::this_thread::sleep_for(rest);
  }
}

int run(Arguments arguments, Arguments command_words) {
  CommandLine line(run_usage);
  line.add("port", CommandLine::Takes::many_values, "SPEC",
           "a PCI address, a kernel interface or a DPDK virtual device; give two");
  line.flag("pass-carrier", "drop each port's carrier while the other has none");
  add_link_options(line);
  line.option("duration", "TIME", "stop after this long");
  add_run_options(line, {"seed", "memory", "cores", "workers", "eal"});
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
  std::vector<std::string> advice = advice_on(topology);
  NetworkOptions options = network_options(line, topology);
  const bool output_taken = journal_takes_standard_output(line, options.journal);

  catch_stop_signals();
  std::optional<Inspection> inspection;
  prepare_inspection(line, topology, inspection, options);
  std::optional<Warden> warden;
  if (!command_words.empty()) warden.emplace();
  RunningNetwork network(std::move(topology), options);
  std::ranges::copy(network.warnings(), std::back_inserter(advice));
  warn(advice);
  std::ranges::for_each(network.whereabouts(), tell);
  tell(fmt::format("running with seed {}, as '{}'{}", network.topology().seed.value_or(0), network.name(),
                   duration || !command_words.empty() ? "" : "; Ctrl-C stops it"));
  std::unique_ptr<UserCommand> command;
  if (!command_words.empty()) {
    command = std::make_unique<UserCommand>(command_words,
                                            line.has("json") || output_taken ? STDERR_FILENO : STDOUT_FILENO,
                                            std::vector{network.own_child(), warden->process()});
  }
  watch(network, duration ? network.began() + *duration : never, command.get());
  const int command_status = command ? command->finish() : 0;
  RunResult result = network.stop();
  topology = network.topology();
  if (command && network.was_bypassed(result)) {
    result.warnings.push_back(
        fmt::format("no packet of '{0}' crossed a link, since it ran outside the lab; to run it in a node, "
                    "write '-- linksmith "
                    "exec {1} -- {0} ...'",
                    command_words.front(), topology.nodes().front()));
  }

  warn(result.warnings);
  result.warnings.insert(result.warnings.begin(), advice.begin(), advice.end());
  if (line.has("json")) {
    const nlohmann::ordered_json verification =
        inspection ? json_of(inspection->result()) : nlohmann::ordered_json();
    fmt::print("{}", run_as_json(result, topology, default_mtu, topology.inputs(),
                                 inspection ? &verification : nullptr));
  } else {
    fmt::print(command || output_taken ? stderr : stdout, "{}", run_as_text(result, topology));
  }
  const ExitStatus status = status_of(result, line);
  if (!command) return static_cast<int>(status);
  return status == ExitStatus::success ? command_status : own_failure;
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
