#include "tools/matrix/supervisor.h"

#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <fstream>

#include <fmt/format.h>
#include <deque>
#include "core/machine.h"
#include "core/process/init_process.h"
#include "core/process/listening.h"
#include "core/process/output_pipe.h"
#include "tools/matrix/output_keeper.h"
#include "tools/matrix/records.h"

namespace linksmith::matrix {
namespace {

using namespace std::chrono_literals;

constexpr Duration grace = 1s;

class Supervisor {
 public:
  Supervisor(const Order& order, const OrderedNode& node, const Scoreboard& board)
      : order_(order), node_(node), board_(board) {
    for (const std::size_t index : node.programs)
      wards_.emplace_back(order.programs[index], board[index], output_file(order, order.programs[index]));
  }

  void run() {
    Ward* const server = !wards_.empty() && wards_[0].program.is_server ? &wards_.front() : nullptr;
    if (server != nullptr) start_server(*server);
    report_and_await(board_.go);
    if (server != nullptr) server->fate.cpu = server->runs() ? cpu_use_of(server->process) : CpuUse{};
    run_clients();
    report_and_await(board_.stop);
    init_.reap();
    if (server != nullptr) cut_short(*server, Ending::stopped, SIGTERM);
    init_.terminate(grace);
    loop_.run_until([this] { return std::ranges::none_of(wards_, &Ward::runs); });
    for (Ward& ward : wards_) {
      if (ward.pipe) ward.pipe->drain();
      ward.output.finish();
    }
  }

 private:
  struct Ward {
    Ward(const OrderedProgram& its_program, Fate& its_fate, const std::filesystem::path& log)
        : program(its_program), fate(its_fate), output(log) {}

    bool runs() const noexcept { return process != 0; }

    const OrderedProgram& program;
    Fate& fate;
    OutputKeeper output;
    pid_t process = 0;  // 0 unless the program is running
    std::optional<OutputPipe> pipe;
    EventLoop::Watch kill_timer;
  };

  void report_and_await(const LabCue& cue) {
    board_.report();
    EventLoop::Watch watch = loop_.on_readable(cue.descriptor(), [&] { watch.reset(); });
    loop_.run_until([&] { return watch == nullptr; });
  }

  void start(Ward& ward) {
    const Descriptor output =
        ward.pipe.emplace(loop_, [this, &ward](std::string_view text) { take_output(ward, text); })
            .take_writing_end();
    for (const auto& [name, value] : environment_for(node_, ward.program))
      setenv(name.c_str(), value.c_str(), 1);
    ward.fate.ending = Ending::own;
    ward.fate.started = machine_time();
    try {
      ward.process = spawn(ward.program.words, {.output = output.get(), .errors = output.get()}, true);
    } catch (const RunError& error) {
      ward.output.add(fmt::format("{}\n", error.what()));
      ward.fate.status = 127;
      ward.fate.ended = machine_time();
      return;
    }
    // Renice the program and make it the OOM killer's first choice, to protect the emulator.
    setpriority(PRIO_PGRP, static_cast<id_t>(ward.process), getpriority(PRIO_PROCESS, 0) + 10);
    if (has_own_proc_) std::ofstream(fmt::format("/proc/{}/oom_score_adj", ward.process)) << 1000;
  }

  bool is_ready() const {
    if (!order_.ready_output.empty() && first_words_.find(order_.ready_output) == std::string::npos)
      return false;
    if (order_.ready_port != 0) return something_listens(order_.ready_port);
    return !order_.ready_output.empty() || something_listens(std::nullopt);
  }

  void start_server(Ward& server) {
    start(server);
    const Time end = machine_time() + from_seconds(order_.ready_timeout);
    for (Duration rest = 2ms; !is_ready(); rest = std::min(rest * 3 / 2, round_)) {
      // A server that exited with status 0 may have left a daemon running.
      const bool is_gone = !server.runs() && (server.fate.status != 0 || !init_.has_processes());
      if (is_gone || machine_time() > end) {
        server.fate.listened = false;
        if (!order_.must_be_ready) return;
        cut_short(server, Ending::not_ready, SIGKILL);
        if (server.fate.status == 0) server.fate.ending = Ending::not_ready;
        return;
      }
      loop_.wait(machine_time() + rest);
    }
  }

  void run_clients() {
    for (Time next{}; next != never;) {
      loop_.wait(next);
      next = never;
      for (Ward& ward : wards_) {
        if (ward.program.is_server || (ward.fate.is_excused && !ward.runs())) continue;
        if (ward.fate.is_excused) cut_short(ward, Ending::stopped, SIGTERM);
        const Time due = board_.go_time().load() + from_seconds(ward.program.delay);
        if (ward.fate.started.load() == never && machine_time() >= due) start(ward);
        if (ward.fate.started.load() == never) next = std::min(next, due);
        if (!ward.runs()) continue;
        const Time limit = ward.fate.started.load() + from_seconds(order_.timeout);
        if (machine_time() >= limit) cut_short(ward, Ending::timed_out, SIGTERM);
        next = std::min(next, ward.fate.ending == Ending::own ? limit : machine_time() + grace);
      }
    }
  }

  void cut_short(Ward& ward, Ending why, int signal) {
    if (!ward.runs() || ward.fate.ending != Ending::own) return;
    ward.fate.ending = why;
    ward.fate.ended = machine_time();
    kill(-ward.process, signal);
    ward.kill_timer = loop_.every(grace, [id = ward.process] {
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
    const auto ward = std::ranges::find(wards_, process, &Ward::process);
    if (ward == wards_.end()) return;
    ward->kill_timer.reset();
    ward->fate.status = status;
    if (ward->fate.ending == Ending::own) ward->fate.ended = machine_time();
    ward->fate.cpu = cpu_use_of(std::exchange(ward->process, 0)) - ward->fate.cpu;
  }

  void take_output(Ward& ward, std::string_view text) {
    ward.output.add(text);
    if (ward.program.is_server && !order_.ready_output.empty() && first_words_.size() < mebibyte)
      first_words_ += text;
    if (ward.output.printed() <= order_.max_output) return;
    cut_short(ward, Ending::too_much_output, SIGKILL);
    ward.pipe->close();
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
    return threads > order_.max_processes + wards_.size();
  }

  void enforce_limits() {
    const bool is_overrun = has_too_many_processes();
    for (Ward& ward : wards_) {
      if (is_overrun) cut_short(ward, Ending::too_many_processes, SIGKILL);
      std::error_code absent;
      if (ward.runs() && std::filesystem::file_size(ward.program.records, absent) > most_record_bytes &&
          !absent)
        cut_short(ward, Ending::too_many_records, SIGKILL);
    }
    if (is_overrun) init_.signal_all(SIGKILL);
  }

  const Order& order_;
  const OrderedNode& node_;
  const Scoreboard& board_;
  EventLoop loop_;
  InitProcess init_{loop_, [this](pid_t process, int status) { note_exit(process, status); }};
  std::deque<Ward> wards_;
  // False in a container that forbids mounting a new /proc.
  bool has_own_proc_ = std::filesystem::read_symlink("/proc/self") == "1";
  Duration round_ = std::max<Duration>(100ms, 1ms * order_.nodes.size());
  EventLoop::Watch limits_timer_ = loop_.every(round_, [this] { enforce_limits(); });
  std::string latest_id_;
  std::string first_words_;  // searched for ready_output
};

}  // namespace

Environment environment_for(const OrderedNode& node, const OrderedProgram& program) {
  Environment all{{"LINKSMITH_NODE", node.name},
                  {"LINKSMITH_FLOW", program.flow.empty() ? "-" : program.flow},
                  {"LINKSMITH_RECORDS", program.records}};
  all.insert(node.environment.begin(), node.environment.end());
  return all;
}

void supervise(const Order& order, const OrderedNode& node, const Scoreboard& board) {
  Supervisor(order, node, board).run();
}

}  // namespace linksmith::matrix
