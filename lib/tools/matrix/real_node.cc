#include "tools/matrix/real_node.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "runtime/agent/tunnel.h"
#include "runtime/agent_client/tunnel_call.h"
#include "tools/matrix/agent_link.h"
#include "tools/matrix/output_log.h"
#include "tools/matrix/supervisor.h"

namespace linksmith::matrix {
namespace {

class RemoteSupervisor {
 public:
  RemoteSupervisor(const LabConfig& config, const NodeConfig& node, const Scoreboard& board)
      : config_(config), node_(node), board_(board), agent_(node.real.host, node.real.agent_commands) {}

  void connect(const std::function<void()>& enter_near_end) {
    const RealHostConfig& real = node_.real;
    const Json far_end = agent_.call("take_port", {});
    agent_.open(real.work, real.directory, real.needs_directory, true);
    clock_shift_ = agent_.load().clock_shift;
    const std::string key = TunnelCipher::fresh_key();
    TunnelCipher cipher(key, false);
    agent_.call("tunnel", {{"key", key}, {"address", node_.address}, {"peer", real.near_address}});
    agent_.store("scratch/.linksmith", "");
    if (const std::string failure =
            agent_.run_step(real.prepare, node_.environment, from_seconds(config_.step_timeout));
        !failure.empty())
      throw Error(ExitStatus::check_failed, fmt::format("'prepare' on '{}' {}", real.host, failure));
    const std::string logged_in_at = far_end.at("address");
    const Descriptor socket = connect_tunnel_socket(!real.outer_address.empty() ? real.outer_address
                                                    : !logged_in_at.empty()     ? logged_in_at
                                                                                : real.host,
                                                    far_end.at("port"), cipher);
    PipeEnds made;
    const auto carry = [&]() -> int {
      try {
        enter_near_end();
        const Descriptor interface = open_tunnel_interface(real.near_address, node_.address, false);
        made.writing = {};
        run_tunnel(interface.get(), socket.get(), cipher, false);
      } catch (const std::exception& error) {
        board_.report_failure(error);
        return 1;
      }
    };
    ferry_.emplace(carry, std::nullopt);
    made.writing = {};
    char nothing = 0;
    std::ignore = read(made.reading.get(), &nothing, 1);
  }

  void run() {
    if (!node_.programs.empty() && config_.programs[node_.programs[0]].is_server)
      start_server(node_.programs[0]);
    board_.report();
    while (!board_.go.has_fired(step)) poll_jobs({});
    for (bool busy = true; busy; poll_jobs(step)) {
      busy = false;
      for (const std::size_t index : node_.programs) {
        const ProgramConfig& program = config_.programs[index];
        if (board_[index].should_stop && jobs_.contains(index)) end(index, Ending::stopped);
        if (program.is_server || board_[index].should_stop) continue;
        const Time now = machine_time();
        if (board_[index].started.load() == never &&
            now >= board_.go_time().load() + from_seconds(program.delay))
          start(index);
        if (jobs_.contains(index) && now >= board_[index].started.load() + from_seconds(config_.timeout))
          end(index, Ending::timed_out);
        busy = busy || board_[index].ended.load() == never;
      }
    }
    board_.report();
    while (!board_.stop.has_fired(step)) poll_jobs({});
    poll_jobs({});
    while (!jobs_.empty()) end(jobs_.begin()->first, Ending::stopped);
    for (const std::size_t index : node_.programs) {
      const std::filesystem::path name = std::filesystem::path(config_.programs[index].records).filename();
      agent_.fetch(name, config_.work / name);
    }
  }

 private:
  static constexpr Duration step = std::chrono::milliseconds(50);

  void start(std::size_t index) {
    ProgramState& program_state = board_[index];
    program_state.ending = Ending::own;
    program_state.clock_shift = clock_shift_;
    jobs_[index] = agent_.launch(AgentLink::only, config_.programs[index].words,
                                 environment_for(node_, config_.programs[index]));
    program_state.started = agent_.job(jobs_[index]).launched;
  }

  void start_server(std::size_t index) {
    start(index);
    const Time limit = machine_time() + from_seconds(config_.ready_timeout);
    const auto is_ready = [&] {
      const bool waits_for_output = !config_.ready_output.empty();
      if (waits_for_output && agent_.job(jobs_[index]).said.find(config_.ready_output) == std::string::npos)
        return false;
      return (waits_for_output && config_.ready_port == 0) ||
             agent_.call("listens", {{"port", config_.ready_port}}).get<bool>();
    };
    for (; jobs_.contains(index) && machine_time() < limit; poll_jobs(step / 5)) {
      if (is_ready()) return;
    }
    board_[index].listened = false;
    if (config_.must_be_ready && jobs_.contains(index)) end(index, Ending::not_ready);
  }

  // If the program exited by itself, its end time is the one that the agent measured.
  void end(std::size_t index, Ending ending) {
    ProgramState& program_state = board_[index];
    const std::uint64_t job = jobs_.extract(index).mapped();
    program_state.ending = ending;
    program_state.status = agent_.job(job).status.value_or(0);
    program_state.ended = ending == Ending::own ? agent_.job(job).ended : machine_time();
    const RemoteJob state = agent_.forget(job);
    OutputLog output(output_file(config_, config_.programs[index]));
    output.add(state.said);
    output.finish();
  }

  void poll_jobs(Duration timeout) {
    agent_.listen(AgentLink::only, timeout);
    for (const auto& [index, job] : std::map(jobs_)) {
      if (agent_.job(job).status) end(index, Ending::own);
    }
  }

  const LabConfig& config_;
  const NodeConfig& node_;
  const Scoreboard& board_;
  std::optional<ChildProcess> ferry_;
  AgentLink agent_;
  Duration clock_shift_{};
  std::map<std::size_t, std::uint64_t> jobs_;  // the agent's job id for each running program
};

}  // namespace

void supervise_remote(const LabConfig& config, const NodeConfig& node, const Scoreboard& board,
                      const std::function<void()>& enter_near_end) {
  RemoteSupervisor proxy(config, node, board);
  proxy.connect(enter_near_end);
  proxy.run();
}

}  // namespace linksmith::matrix
