// One agent, as a matrix uses it. Every method throws a HostLost once it has ended, hung or failed.
#pragma once

#include <map>
#include <optional>

#include "agent/fleet.h"
#include "agent/job.h"
#include "base/machine.h"

namespace linksmith::matrix {

class HostLost : public RunError {
 public:
  using RunError::RunError;
};

class AgentLink : Pinned {
 public:
  struct JobState {
    std::optional<int> status{};
    double seconds = 0;  // once it has a status
    std::string said{};  // the end of what it has printed
  };

  struct Load {
    CpuTicks ticks;
    unsigned cpus;
    std::uint64_t memory;
    Duration clock_shift;  // from its wall clock to this machine's
  };

  // It starts at the first call. A stop signal ends the wait for that, unless it is `to_clean_up`.
  AgentLink(std::string host, std::vector<CommandWords> commands, bool to_clean_up = false);

  bool is_lost() const { return !fleet_.loss(0).empty(); }
  Json call(std::string_view method, const Json& params);

  // Its run folder goes when it does. If `directory` is not there, that is an error only if `must_enter`.
  // Returns its machine's facts.
  std::map<std::string, std::string> open(const std::string& run_folder, const std::string& directory,
                                          bool must_enter, bool in_private);
  Load load();

  std::uint64_t launch(const CommandWords& words, const Environment& environment);
  // Brings the jobs up to date. It waits that long, unless one ends.
  void listen(Duration patience);
  const JobState& job(std::uint64_t id) const { return jobs_.at(id); }
  // Ends it if it runs.
  JobState forget(std::uint64_t id);
  void forget_all();
  // Runs a command to its end, or if `stoppable` to a stop signal. Returns how it failed; empty if it did
  // not.
  std::string run_step(const CommandWords& words, const Environment& environment, Duration timeout,
                       bool stoppable = true);

  // Paths there are within the run folder.
  void store(const std::string& path, std::string_view bytes);
  void fetch(const std::string& path, const std::filesystem::path& here);

 private:
  std::string host_;
  Fleet fleet_;
  std::map<std::uint64_t, JobState> jobs_;
  std::uint64_t last_job_ = 0;
};

}  // namespace linksmith::matrix
