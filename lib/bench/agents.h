// An outline's agents as the manager sees them: what they have, and the jobs that they run.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agent/fleet.h"
#include "agent/job.h"
#include "bench/outline.h"
#include "bench/profile.h"

namespace linksmith::bench {

using JobId = std::uint64_t;

struct RemoteJob {
  std::size_t agent;
  Time launched;
  std::vector<std::pair<double, std::string>> lines{};  // each with the seconds since its launch
  std::optional<int> status{};
  Time ended = never;
  std::string said{};                                         // the end of its standard error
  std::map<std::string, std::optional<std::string>> files{};  // nothing for one that was too large
};

class Agents {
 public:
  // `tick` is called a few times a second while it waits.
  Agents(const Outline& outline, std::function<void()> tick);

  // Starts those that do not run, or only the local ones. One that cannot start is lost.
  void open(bool only_local = false);
  // Ends it with all its jobs.
  void close(std::size_t agent);

  const std::string& name(std::size_t agent) const { return outline_.agents[agent].name; }
  // With the cause. Empty unless it is lost.
  const std::string& loss(std::size_t agent) const { return fleet_.loss(agent); }
  // Empty unless it has been opened.
  const std::vector<ToolDescription>& tools(std::size_t agent) const { return tools_[agent]; }
  std::vector<Fact>& facts() noexcept { return facts_; }

  JobId launch(const Step& step, const CommandWords& command, const std::string& service);
  JobId launch(const ToolUse& use);
  const RemoteJob& job(JobId id) const { return jobs_.at(id); }
  // Whether it has ended, or gone with its agent.
  bool is_over(JobId id) const { return job(id).status || !loss(job(id).agent).empty(); }
  // Such as "ended with status 1 (its last words)", or the loss of its agent.
  std::string end_of(JobId id) const;

  // Gathers the news of all jobs. It waits that long on one agent, unless a job ends there.
  void listen(std::size_t agent, Duration patience);
  void stop(JobId id);
  // Ends it if it runs.
  RemoteJob forget(JobId id);
  // The steps that each is to run if it loses the manager.
  void bequeath(const std::vector<Step>& steps);

 private:
  JobId launch(std::size_t agent, const Json& work);
  void call(
      std::size_t agent, std::string_view method, const Json& params,
      const Fleet::Take& take = [](auto, auto&) {});
  void take_announcement(std::size_t agent, const Json& announcement);

  const Outline& outline_;
  std::function<void()> tick_;
  Fleet fleet_;
  std::vector<bool> is_open_;
  std::vector<std::vector<ToolDescription>> tools_;
  std::vector<Fact> facts_;
  std::map<JobId, RemoteJob> jobs_;
  JobId last_job_ = 0;
};

}  // namespace linksmith::bench
