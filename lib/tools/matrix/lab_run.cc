#include "tools/matrix/lab_run.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/prctl.h>

#include <fstream>

#include "core/machine.h"
#include "core/stop_signal.h"
#include "core/units.h"
#include "model/reader.h"
#include "model/result/lateness.h"
#include "runtime/control/running_network.h"
#include "tools/matrix/digest.h"
#include "tools/matrix/node_processes.h"
#include "tools/matrix/start_pacer.h"

namespace linksmith::matrix {
namespace {

constexpr Duration lab_tick = std::chrono::milliseconds(100);

void prepare_lab(const LabConfig& config) {
  for (const std::string& folder : {config.folder, config.work + "/scratch"})
    std::filesystem::create_directories(folder);
  if (config.prepare.empty()) return;
  EventLoop loop;
  Job job(loop, Job::program(config.prepare), config.environment, false);
  for (const Time end = machine_time() + from_seconds(config.step_timeout);
       !job.await(lab_tick) && machine_time() < end;)
    throw_if_stopped();
  if (job.status() == 0) return;
  throw Error(ExitStatus::check_failed,
              fmt::format("'prepare' {}{}",
                          job.status() ? exit_status_text(*job.status())
                                       : "did not end within " + rounded_time(config.step_timeout),
                          error_suffix(job.stderr_tail())));
}

NetworkOptions options_for(const LabConfig& config, const Topology& topology, PacketTracker& tracker) {
  NetworkOptions options;
  options.name = "lab";
  // Lateness is judged for the lab as a whole.
  options.emulator.lateness = std::nullopt;
  options.emulator.shares_machine = true;
  options.emulator.lab_ring_slots = config.is_roomy ? default_ring_slots : default_ring_slots / 8;
  options.journal.captured.resize(2 * topology.links.size());
  options.journal.observer = &tracker;
  options.journal.observer_ring_bytes = (config.is_roomy ? 64 : 4) * mebibyte;
  return options;
}

class LabRun {
 public:
  explicit LabRun(const LabConfig& config) : config_(config) {}

  LabOutcome run() {
    setenv("LINKSMITH_RUNTIME_DIR", (config_.work + "/control").c_str(), 1);
    unsetenv(socket_variable);
    node_processes_.emplace(
        [&] { return run_node_processes(config_, board_, config_.work + "/control/lab.sock"); },
        board_.descriptors());
    // Zeroing a transparent huge page can stall a CPU for milliseconds, which makes the other labs late.
    if (!config_.is_roomy) prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    const Topology topology = read_topology(config_.work + "/topology.yaml");
    judge_emulator(run_network(topology), topology);
    digest_flows(config_, board_, tracker_, log_, to_log_time_, outcome_);
    judge_waits();
    log_.finish();
    return std::move(outcome_);
  }

 private:
  RunResult run_network(Topology topology) {
    const NetworkOptions options = options_for(config_, topology, tracker_);
    RunningNetwork network(std::move(topology), options);
    try {
      run_programs(network);
    } catch (const std::exception&) {
      // Kill the node processes first, or the lab's shutdown would wait for their programs to end.
      node_processes_.reset();
      throw;
    }
    return network.stop();
  }

  void run_programs(RunningNetwork& network) {
    board_.network_up.fire();
    const auto nodes = static_cast<double>(config_.nodes.size());
    await_nodes(network, config_.step_timeout + config_.ready_timeout + nodes / 10);
    const CpuTicks before = cpu_ticks();
    board_.go_time() = machine_time();
    board_.go.fire();
    fmt::print(stderr, "{}\n", lab_is_under_way);
    if (config_.is_paced) pacer_.emplace();
    await_nodes(network, config_.programs.back().delay / StartPacer::slowest + config_.timeout);
    const CpuTicks after = cpu_ticks();
    constexpr std::uint64_t least_ticks = 50;
    if (after.all - before.all >= least_ticks && after.idle_share_since(before) < 0.02)
      outcome_.starved = "the machine's CPUs were never idle";
    board_.stop.fire();
    while (!node_processes_->await(lab_tick)) throw_if_stopped();
    board_.await_reports({});
  }

  void await_nodes(RunningNetwork& network, double seconds) {
    const Time end = machine_time() + from_seconds(seconds) + std::chrono::minutes(1);
    for (std::size_t count = 0; count < config_.nodes.size(); throw_if_stopped()) {
      const bool is_whole = !node_processes_->status() && network.keep_running(machine_time());
      count += board_.await_reports(lab_tick);
      stop_orphaned_clients();
      if (pacer_) pacer_->tick(board_.go_time());
      if (!is_whole || machine_time() > end)
        throw RunError("a process of the lab's own has ended or hangs; the machine may be out of memory");
    }
  }

  void stop_orphaned_clients() {
    for (const PairConfig& flow : config_.flows) {
      if (flow.server_program == PairConfig::no_index) continue;
      const ProgramState& server = board_[flow.server_program];
      if (server.ended.load() != never &&
          (server.ending != Ending::own || std::ranges::count(config_.server_statuses, server.status) == 0))
        board_[flow.client_program].should_stop = true;
    }
  }

  // Returns the strictest lateness limit among the nodes' links that carried traffic: that of the shortest
  // path.
  LatenessLimit strictest_limit(const RunResult& result, const Topology& topology) const {
    LatenessRule rule;
    if (config_.max_lateness != 0) rule.given = from_seconds(config_.max_lateness);
    // Without a rate limit, the emulator needs a few milliseconds to forward a burst, as a fast link would.
    if (config_.lacks_rate) rule.without_delay = std::chrono::milliseconds(5);
    const std::vector<LatenessLimit> limits = lateness_limits(result, topology, rule);
    std::optional<LatenessLimit> strictest;
    for (std::size_t i = 0; i < limits.size(); ++i) {
      const DirectionResult& direction = result.directions[i];
      if (direction.index / 2 < config_.nodes.size() && direction.accounts.sent != 0 &&
          (!strictest || limits[i].most.p50 < strictest->most.p50))
        strictest = limits[i];
    }
    return strictest.value_or(lateness_limit({}, false, rule));
  }

  void judge_emulator(const RunResult& result, const Topology& topology) {
    lateness_limit_ = strictest_limit(result, topology);
    outcome_.lateness_p99 = to_seconds(result.lateness.p99);
    outcome_.lateness_max = to_seconds(result.lateness.max);
    Accounts all;
    for (const DirectionResult& direction : result.directions) all += direction.accounts;
    std::uint64_t lost = all.dropped(Drop::memory) + all.dropped(Drop::tx_full);
    for (const PortResult& port : result.ports) lost += port.losses.missed;
    if (lost != 0) {
      outcome_.spoiled =
          fmt::format("the emulator dropped {} packets of its own; set rates that it can hold", lost);
    } else if (const std::string violation = lateness_limit_.violation(result.lateness); !violation.empty()) {
      outcome_.spoiled = fmt::format(
          "the emulator ran late: {}; set rates that it can hold, use an idle machine, or raise max_lateness",
          violation);
    } else if (!result.valid) {
      outcome_.spoiled = fmt::to_string(fmt::join(result.warnings, "; "));
    }
    if (result.valid) outcome_.warnings = result.warnings;
    if (!config_.lacks_rate || !outcome_.spoiled.empty() ||
        result.lateness.p50 <= std::chrono::milliseconds(1))
      return;
    // If the plan sets max_lateness, this is only a warning.
    (config_.max_lateness == 0 ? outcome_.spoiled : outcome_.warnings.emplace_back()) =
        "the emulator's own speed has bounded a flow whose conditions have no rate; give them one";
  }

  // Whether a program was starved of CPU. Many short run-queue waits do not harm a program that is mostly
  // blocked on the network, such as one with a fast timer.
  bool has_starved(const CpuUse& use, double seconds) const {
    const double waited = to_seconds(use.waiting);
    const bool is_bound_by_cpu = to_seconds(use.running) + waited > 0.5 * seconds;
    return seconds != 0 && waited > std::max(0.01, seconds / 10) &&
           (is_bound_by_cpu ||
            waited > to_seconds(lateness_limit_.most.p99) * static_cast<double>(use.timeslices));
  }

  void judge_waits() {
    std::size_t count = 0;
    for (std::size_t i = 0; i < config_.flows.size(); ++i) {
      const PairConfig& flow = config_.flows[i];
      const double seconds = outcome_.flows[i].client.seconds;
      // A shared server's waiting time cannot be attributed to one client, so it counts only for a lone pair.
      for (const std::size_t program :
           {flow.client_program, config_.flows.size() == 1 ? flow.server_program : PairConfig::no_index}) {
        if (program == PairConfig::no_index || !has_starved(board_[program].cpu, seconds) || count++ != 0)
          continue;
        outcome_.starved =
            fmt::format("{} waited for a CPU for {} of the flow's {}",
                        config_.flows.size() == 1 ? "the " + config_.programs[program].name
                                                  : "the client of " + flow.name,
                        rounded_time(to_seconds(board_[program].cpu.waiting)), rounded_time(seconds));
      }
    }
    if (count > 1 && config_.flows.size() > 1)
      outcome_.starved += fmt::format(", and {} others likewise", count - 1);
  }

  const LabConfig& config_;
  Scoreboard board_{config_.programs.size()};
  Duration to_log_time_ = Duration(config_.clock_shift_ns) - wall_clock_epoch().time_since_epoch();
  LogSorter log_{std::filesystem::path(config_.folder) / lab_log_file};
  PacketTracker tracker_{config_,
                         [this](std::size_t flow, Time time) {
                           return time <= board_[config_.flows[flow].client_program].ended.load();
                         },
                         log_, to_log_time_};
  std::optional<ChildProcess> node_processes_;
  std::optional<StartPacer> pacer_;
  LatenessLimit lateness_limit_;
  LabOutcome outcome_;
};

}  // namespace

void run_lab(const std::filesystem::path& config_file) {
  const LabConfig config = decode_lab_config(read_input(config_file, gibibyte));
  LabOutcome outcome;
  try {
    prepare_lab(config);
    outcome = LabRun(config).run();
  } catch (const Error& error) {
    if (error.status() != ExitStatus::check_failed) throw;
    outcome.unprepared = error.what();
  }
  std::error_code stubborn;
  std::filesystem::remove_all(config.work, stubborn);
  const std::filesystem::path path = std::filesystem::path(config.folder) / lab_outcome_file;
  checked(std::ofstream(path) << encode(outcome) << std::flush ? 0 : -1, "write " + path.string());
}

}  // namespace linksmith::matrix
