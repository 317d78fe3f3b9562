// The calls with which a benchmark or a matrix runs jobs on its agents. JobRunner is the other side.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/process/job.h"
#include "runtime/agent_client/agent_pool.h"

namespace linksmith::inline agent_client {

using JobId = std::uint64_t;

// What the client knows of a job.
struct RemoteJob {
  // The client keeps one line beyond this limit, so that callers can detect an overflow.
  static constexpr std::size_t most_lines = 1'000'000;

  std::size_t agent;
  Time launched;
  std::vector<std::pair<double, std::string>> lines{};  // each with the seconds since the launch
  std::optional<int> status{};
  Time ended = never;
  std::string said{};                                         // the end of its standard error
  std::map<std::string, std::optional<std::string>> files{};  // nullopt for a file that was too large
};

struct CleanupStep {
  CommandWords command;
  Environment environment;
  Duration timeout;
};

// A call to a lost agent does nothing. A subclass can make that an error in after_call().
class AgentClient : Immovable {
 public:
  explicit AgentClient(AgentPool::StopPolicy stops) : pool_(std::chrono::seconds(15), stops) {}
  virtual ~AgentClient() = default;

  // Why the agent was lost; empty if it was not.
  const std::string& loss(std::size_t agent) const { return pool_.loss(agent); }
  // Returns null if the agent is lost.
  Json call(std::size_t agent, std::string_view method, const Json& params);

  JobId launch(std::size_t agent, const CommandWords& command, const Environment& environment,
               const std::string& service = "");
  // `work` has the parameters of the method `launch`.
  JobId launch(std::size_t agent, const Json& work);
  const RemoteJob& job(JobId id) const { return jobs_.at(id); }
  // Whether the job has exited, or its agent is lost.
  bool is_over(JobId id) const { return job(id).status || !loss(job(id).agent).empty(); }
  // Describes the job's end, as in "ended with status 1 (end of stderr)". `timeout` is quoted for a job that
  // is still running.
  std::string ending_of(const RemoteJob& job, Duration timeout = {}) const;

  // Polls the state of all jobs. Blocks for up to `timeout` on `agent`, or until a job exits there.
  void listen(std::size_t agent, Duration timeout);
  // Sends SIGTERM to the job.
  void stop(JobId id);
  // Ends the job if it still runs, and returns its final state.
  RemoteJob forget(JobId id);
  void forget_all();
  // Waits until the job is over, the deadline passes or `is_interrupted` holds, and then forgets it.
  RemoteJob finish(JobId id, Time deadline, const std::function<bool()>& is_interrupted);

  // The agent gets the cleanup steps in advance, and runs them if the connection drops.
  void set_cleanup_steps(std::size_t agent, std::span<const CleanupStep> steps);

 protected:
  AgentPool& pool() noexcept { return pool_; }
  // Ends the agent and all its jobs. The next call starts a new agent.
  void restart(std::size_t agent);
  // A hook that runs after each call to an agent, and so several times a second during a wait.
  virtual void after_call() = 0;

 private:
  void call(std::span<const std::size_t> agents, std::string_view method, const AgentPool::Params& params,
            const AgentPool::Take& take);

  AgentPool pool_;
  std::map<JobId, RemoteJob> jobs_;
  JobId last_job_ = 0;
};

}  // namespace linksmith::inline agent_client
