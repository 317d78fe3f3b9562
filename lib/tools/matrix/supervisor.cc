#include "tools/matrix/supervisor.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <fstream>

#include "core/machine.h"
#include "core/process/init_process.h"
#include "core/process/listening.h"
#include "core/process/output_pipe.h"
#include "tools/matrix/output_log.h"
#include "tools/matrix/records.h"

namespace linksmith::matrix {
namespace {

using namespace std::chrono_literals;

constexpr Duration grace = 1s;

class Supervisor {
 public:
  Supervisor(const LabConfig& config, const NodeConfig& node, const Scoreboard& board)
      : config_(config), node_(node), board_(board) {
    for (const std::size_t index : node.programs)
      children_.emplace_back(config.programs[index], board[index],
                             output_file(config, config.programs[index]));
  }

  void run() {
    SupervisedProgram* const server =
        !children_.empty() && children_[0].program.is_server ? &children_.front() : nullptr;
    if (server != nullptr) start_server(*server);
    report_and_await(board_.go);
    if (server != nullptr)
      server->program_state.cpu = server->runs() ? cpu_use_of(server->process) : CpuUse{};
    run_clients();
    report_and_await(board_.stop);
    init_.reap();
    if (server != nullptr) kill_program(*server, Ending::stopped, SIGTERM);
    init_.terminate(grace);
    loop_.run_until([this] { return std::ranges::none_of(children_, &SupervisedProgram::runs); });
    for (SupervisedProgram& child : children_) {
      if (child.pipe) child.pipe->drain();
      child.output.finish();
    }
  }

 private:
  struct SupervisedProgram {
    SupervisedProgram(const ProgramConfig& its_program, ProgramState& its_state,
                      const std::filesystem::path& log)
        : program(its_program), program_state(its_state), output(log) {}

    bool runs() const noexcept { return process != 0; }

    const ProgramConfig& program;
    ProgramState& program_state;
    OutputLog output;
    pid_t process = 0;  // 0 unless the program is running
    std::optional<OutputPipe> pipe;
    EventLoop::Watch kill_timer;
  };

  void report_and_await(const LabSignal& lab_signal) {
    board_.report();
    EventLoop::Watch watch = loop_.on_readable(lab_signal.descriptor(), [&] { watch.reset(); });
    loop_.run_until([&] { return watch == nullptr; });
  }

  void start(SupervisedProgram& child) {
    const Descriptor output =
        child.pipe.emplace(loop_, [this, &child](std::string_view text) { take_output(child, text); })
            .take_writing_end();
    for (const auto& [name, value] : environment_for(node_, child.program))
      setenv(name.c_str(), value.c_str(), 1);
    child.program_state.ending = Ending::own;
    child.program_state.started = machine_time();
    try {
      child.process = spawn(child.program.words, {.output = output.get(), .errors = output.get()}, true);
    } catch (const RunError& error) {
      child.output.add(fmt::format("{}\n", error.what()));
      child.program_state.status = 127;
      child.program_state.ended = machine_time();
      return;
    }
    // Renice the program and make it the OOM killer's first choice, to protect the emulator.
    setpriority(PRIO_PGRP, static_cast<id_t>(child.process), getpriority(PRIO_PROCESS, 0) + 10);
    if (has_own_proc_) std::ofstream(fmt::format("/proc/{}/oom_score_adj", child.process)) << 1000;
  }

  bool is_ready() const {
    if (!config_.ready_output.empty() && server_output_.find(config_.ready_output) == std::string::npos)
      return false;
    if (config_.ready_port != 0) return something_listens(config_.ready_port);
    return !config_.ready_output.empty() || something_listens(std::nullopt);
  }

  void start_server(SupervisedProgram& server) {
    start(server);
    const Time end = machine_time() + from_seconds(config_.ready_timeout);
    for (Duration rest = 2ms; !is_ready(); rest = std::min(rest * 3 / 2, round_)) {
      // A server that exited with status 0 may have left a daemon running.
      const bool is_gone = !server.runs() && (server.program_state.status != 0 || !init_.has_processes());
      if (is_gone || machine_time() > end) {
        server.program_state.listened = false;
        if (!config_.must_be_ready) return;
        kill_program(server, Ending::not_ready, SIGKILL);
        if (server.program_state.status == 0) server.program_state.ending = Ending::not_ready;
        return;
      }
      loop_.wait(machine_time() + rest);
    }
  }

  void run_clients() {
    for (Time next{}; next != never;) {
      loop_.wait(next);
      next = never;
      for (SupervisedProgram& child : children_) {
        if (child.program.is_server || (child.program_state.should_stop && !child.runs())) continue;
        if (child.program_state.should_stop) kill_program(child, Ending::stopped, SIGTERM);
        const Time due = board_.go_time().load() + from_seconds(child.program.delay);
        if (child.program_state.started.load() == never && machine_time() >= due) start(child);
        if (child.program_state.started.load() == never) next = std::min(next, due);
        if (!child.runs()) continue;
        const Time limit = child.program_state.started.load() + from_seconds(config_.timeout);
        if (machine_time() >= limit) kill_program(child, Ending::timed_out, SIGTERM);
        next = std::min(next, child.program_state.ending == Ending::own ? limit : machine_time() + grace);
      }
    }
  }

  void kill_program(SupervisedProgram& child, Ending why, int signal) {
    if (!child.runs() || child.program_state.ending != Ending::own) return;
    child.program_state.ending = why;
    child.program_state.ended = machine_time();
    kill(-child.process, signal);
    child.kill_timer = loop_.every(grace, [id = child.process] {
      kill(-id, SIGKILL);
      kill(id, SIGKILL);  // it may have left its process group
    });
  }

  CpuUse cpu_use_of(pid_t process) const {
    std::array<std::int64_t, 3> counts{};
    if (has_own_proc_)
      std::ifstream(fmt::format("/proc/{}/schedstat", process)) >> counts[0] >> counts[1] >> counts[2];
    return {Duration(counts[0]), Duration(counts[1]), counts[2]};
  }

  void note_exit(pid_t process, int status) {
    const auto child = std::ranges::find(children_, process, &SupervisedProgram::process);
    if (child == children_.end()) return;
    child->kill_timer.reset();
    child->program_state.status = status;
    if (child->program_state.ending == Ending::own) child->program_state.ended = machine_time();
    child->program_state.cpu = cpu_use_of(std::exchange(child->process, 0)) - child->program_state.cpu;
  }

  void take_output(SupervisedProgram& child, std::string_view text) {
    child.output.add(text);
    if (child.program.is_server && !config_.ready_output.empty() && server_output_.size() < mebibyte)
      server_output_ += text;
    if (child.output.printed() <= config_.max_output) return;
    kill_program(child, Ending::too_much_output, SIGKILL);
    child.pipe->close();
  }

  bool has_too_many_processes() {
    // The last field of /proc/loadavg is the namespace's newest PID. If it is unchanged, nothing has forked.
    const std::string load = kernel_setting("/proc/loadavg");
    if (!has_own_proc_ || std::exchange(latest_id_, load.substr(load.rfind(' ') + 1)) == latest_id_)
      return false;
    std::uint64_t threads = 0;
    for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator("/proc")) {
      // The link count of /proc/PID/task is two plus the number of threads.
      if (struct stat tasks{}; std::isdigit(entry.path().filename().c_str()[0]) != 0 &&
                               stat((entry.path() / "task").c_str(), &tasks) == 0)
        threads += tasks.st_nlink - 2;
    }
    return threads > config_.max_processes + children_.size();
  }

  void enforce_limits() {
    const bool is_overrun = has_too_many_processes();
    for (SupervisedProgram& child : children_) {
      if (is_overrun) kill_program(child, Ending::too_many_processes, SIGKILL);
      std::error_code absent;
      if (child.runs() && std::filesystem::file_size(child.program.records, absent) > most_record_bytes &&
          !absent)
        kill_program(child, Ending::too_many_records, SIGKILL);
    }
    if (is_overrun) init_.signal_all(SIGKILL);
  }

  const LabConfig& config_;
  const NodeConfig& node_;
  const Scoreboard& board_;
  EventLoop loop_;
  InitProcess init_{loop_, [this](pid_t process, int status) { note_exit(process, status); }};
  std::deque<SupervisedProgram> children_;
  // False in a container that forbids mounting a new /proc.
  bool has_own_proc_ = std::filesystem::read_symlink("/proc/self") == "1";
  Duration round_ = std::max<Duration>(100ms, 1ms * config_.nodes.size());
  EventLoop::Watch limits_timer_ = loop_.every(round_, [this] { enforce_limits(); });
  std::string latest_id_;
  std::string server_output_;  // searched for ready_output
};

}  // namespace

Environment environment_for(const NodeConfig& node, const ProgramConfig& program) {
  Environment all{{"LINKSMITH_NODE", node.name},
                  {"LINKSMITH_FLOW", program.flow.empty() ? "-" : program.flow},
                  {"LINKSMITH_RECORDS", program.records}};
  all.insert(node.environment.begin(), node.environment.end());
  return all;
}

void supervise(const LabConfig& config, const NodeConfig& node, const Scoreboard& board) {
  Supervisor(config, node, board).run();
}

}  // namespace linksmith::matrix
