#include "matrix/supervisor.h"

#include <fmt/core.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <fstream>

#include "base/listening.h"
#include "base/machine.h"
#include "matrix/output_keeper.h"

namespace linksmith::matrix {
namespace {

using namespace std::chrono_literals;

constexpr pid_t all_of_the_node = -1;  // for the first process of a PID namespace, and only for that
constexpr Duration grace = 1s;
constexpr std::uint64_t most_record_bytes = 4 * gibibyte;

[[noreturn]] void become(const OrderedNode& node, const OrderedProgram& program, int output) {
  setpgid(0, 0);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  closefrom(STDERR_FILENO + 1);
  // The emulator goes first for a CPU, and last when memory runs out.
  std::ignore = nice(10);
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) static_cast<void>(std::signal(number, SIG_DFL));
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  for (const auto& [name, value] : environment_for(node, program)) setenv(name.c_str(), value.c_str(), 1);
  _exit(Job::program(program.words)());
}

class Supervisor {
 public:
  Supervisor(const Order& order, const OrderedNode& node, const Scoreboard& board)
      : order_(order), node_(node), board_(board) {
    for (const std::size_t index : node.programs)
      wards_.push_back(
          {order.programs[index], board[index], OutputKeeper(output_file(order, order.programs[index]))});
    sigset_t ends;
    sigemptyset(&ends);
    sigaddset(&ends, SIGCHLD);
    sigprocmask(SIG_BLOCK, &ends, nullptr);
    signals_ = Descriptor(checked(signalfd(-1, &ends, SFD_NONBLOCK | SFD_CLOEXEC), "watch the programs"));
  }

  void run() {
    Ward* const server = !wards_.empty() && wards_[0].program.is_server ? wards_.data() : nullptr;
    if (server != nullptr) start_server(*server);
    board_.report();
    while (!tend(never, board_.go.descriptor())) {
    }
    if (server != nullptr && server->runs()) server->fate.waited = -waited_by(server->process);
    run_clients();
    board_.report();
    while (!tend(never, board_.stop.descriptor())) {
    }
    tend(Time{});
    if (server != nullptr) cut_short(*server, Ending::stopped, SIGTERM);
    kill(all_of_the_node, SIGTERM);
    for (const Time end = machine_time() + grace; kill(all_of_the_node, 0) == 0 && machine_time() < end;)
      tend(end);
    kill(all_of_the_node, SIGKILL);
    while (std::ranges::any_of(wards_, &Ward::runs)) tend(never);
    for (Ward& ward : wards_) {
      drain(ward);
      ward.output.finish();
    }
  }

 private:
  struct Ward {
    const OrderedProgram& program;
    Fate& fate;
    OutputKeeper output;
    pid_t process = 0;  // while it runs
    Descriptor pipe{};
    Time kill_at = never;

    bool runs() const noexcept { return process != 0; }
  };

  void start(Ward& ward) {
    PipeEnds ends;
    ward.fate.ending = Ending::own;
    ward.fate.started = machine_time();
    ward.process = checked(fork(), "start a program");
    if (ward.process == 0) become(node_, ward.program, ends.writing.get());
    setpgid(ward.process, ward.process);
    fcntl(ends.reading.get(), F_SETFL, O_NONBLOCK);
    ward.pipe = std::move(ends.reading);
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
      // One that has ended well may have left a daemon.
      const bool is_gone = !server.runs() && (server.fate.status != 0 || kill(all_of_the_node, 0) != 0);
      if (is_gone || machine_time() > end) {
        server.fate.listened = false;
        if (!order_.must_be_ready) return;
        cut_short(server, Ending::not_ready, SIGKILL);
        if (server.fate.status == 0) server.fate.ending = Ending::not_ready;
        return;
      }
      tend(machine_time() + rest);
    }
  }

  void run_clients() {
    for (Time next{}; next != never;) {
      tend(next);
      next = never;
      for (Ward& ward : wards_) {
        if (ward.program.is_server || ward.fate.is_excused) continue;
        const Time due = board_.go_time().load() + from_seconds(ward.program.delay);
        if (ward.fate.started.load() == never && machine_time() >= due) start(ward);
        if (ward.fate.started.load() == never) next = std::min(next, due);
        if (!ward.runs()) continue;
        const Time limit = ward.fate.started.load() + from_seconds(order_.timeout);
        if (machine_time() >= limit) cut_short(ward, Ending::timed_out, SIGTERM);
        next = std::min(next, ward.fate.ending == Ending::own ? limit : ward.kill_at);
      }
    }
  }

  static void cut_short(Ward& ward, Ending why, int signal) {
    if (!ward.runs() || ward.fate.ending != Ending::own) return;
    ward.fate.ending = why;
    ward.fate.ended = machine_time();
    ward.kill_at = machine_time() + grace;
    kill(-ward.process, signal);
  }

  // Waits for news until `end`, and acts on it. Returns whether `cue` is given.
  bool tend(Time end, int cue = -1) {
    std::vector<pollfd> sources{{cue, POLLIN, 0}, {signals_.get(), POLLIN, 0}};
    for (const Ward& ward : wards_) sources.push_back({ward.pipe.get(), POLLIN, 0});
    const Duration patience = std::max(std::min(end, next_round_) - machine_time(), 0ns);
    poll(sources.data(), sources.size(),
         static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(patience).count()));
    if (sources[1].revents != 0) reap();
    for (std::size_t i = 0; i < wards_.size(); ++i) {
      Ward& ward = wards_[i];
      if (sources[i + 2].revents != 0) drain(ward);
      if (!ward.runs() || machine_time() < ward.kill_at) continue;
      for (const pid_t id : {-ward.process, ward.process}) kill(id, SIGKILL);
      ward.kill_at += grace;
    }
    if (machine_time() >= next_round_) make_round();
    return sources[0].revents != 0;
  }

  Duration waited_by(pid_t process) const {
    Duration::rep running = 0;
    Duration::rep waiting = 0;
    if (has_own_proc_) std::ifstream(fmt::format("/proc/{}/schedstat", process)) >> running >> waiting;
    return Duration(waiting);
  }

  void reap() {
    for (signalfd_siginfo signal{}; read(signals_.get(), &signal, sizeof signal) > 0;) {
    }
    // Not without end: a program that forks and forks must not keep it from its round.
    for (int count = 0; count < 10'000; ++count) {
      siginfo_t end{};
      if (waitid(P_ALL, 0, &end, WEXITED | WNOHANG | WNOWAIT) != 0 || end.si_pid == 0) return;
      if (const auto ward = std::ranges::find(wards_, end.si_pid, &Ward::process); ward != wards_.end()) {
        if (ward->fate.ending == Ending::own) ward->fate.ended = machine_time();
        ward->fate.status = end.si_code == CLD_EXITED ? end.si_status : 128 + end.si_status;
        ward->fate.waited += waited_by(std::exchange(ward->process, 0));
      }
      waitpid(end.si_pid, nullptr, 0);
    }
  }

  void drain(Ward& ward) {
    std::array<char, 64 * kibibyte> block;
    for (int round = 0; round < 16 && ward.pipe.get() >= 0; ++round) {
      const ssize_t size = read(ward.pipe.get(), block.data(), block.size());
      if (size < 0) return;
      const std::string_view text(block.data(), static_cast<std::size_t>(size));
      ward.output.add(text);
      if (ward.program.is_server && !order_.ready_output.empty() && first_words_.size() < mebibyte)
        first_words_ += text;
      if (ward.output.printed() > order_.max_output) cut_short(ward, Ending::too_much_output, SIGKILL);
      if (size == 0 || ward.output.printed() > order_.max_output) ward.pipe = {};
    }
  }

  bool has_too_many_processes() {
    // Its last figure is the latest id that the node has given out.
    const std::string load = kernel_setting("/proc/loadavg");
    if (!has_own_proc_ || std::exchange(latest_id_, load.substr(load.rfind(' ') + 1)) == latest_id_)
      return false;
    const auto is_process = [](const std::filesystem::directory_entry& entry) {
      return std::isdigit(entry.path().filename().c_str()[0]) != 0;
    };
    return static_cast<std::uint64_t>(
               std::ranges::count_if(std::filesystem::directory_iterator("/proc"), is_process)) >
           order_.max_processes + wards_.size();
  }

  void make_round() {
    next_round_ = machine_time() + round_;
    const bool is_overrun = has_too_many_processes();
    for (Ward& ward : wards_) {
      if (is_overrun) cut_short(ward, Ending::too_many_processes, SIGKILL);
      std::error_code absent;
      if (ward.runs() && std::filesystem::file_size(ward.program.records, absent) > most_record_bytes &&
          !absent)
        cut_short(ward, Ending::too_many_records, SIGKILL);
    }
    if (is_overrun) kill(all_of_the_node, SIGKILL);
  }

  const Order& order_;
  const OrderedNode& node_;
  const Scoreboard& board_;
  std::vector<Ward> wards_;
  Descriptor signals_;
  // A container may not let it have one.
  bool has_own_proc_ = std::filesystem::read_symlink("/proc/self") == "1";
  Duration round_ = std::max<Duration>(100ms, 1ms * order_.nodes.size());
  Time next_round_ = machine_time() + round_;
  std::string latest_id_;
  std::string first_words_;  // of the server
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
  if (getpid() != 1) throw RunError("a node needs a PID namespace of its own");
  Supervisor(order, node, board).run();
}

}  // namespace linksmith::matrix
