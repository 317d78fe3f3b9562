// A matrix's connection to one host's agent. Every method throws HostLost once the agent has exited, hung or
// failed.
#pragma once

#include <map>
#include <optional>

#include "core/machine.h"
#include "runtime/agent_client/agent_client.h"

namespace linksmith::matrix {

class HostLost : public RunError {
 public:
  using RunError::RunError;
};

class AgentLink final : public AgentClient {
 public:
  // The index of the one agent, to pass to AgentClient's methods.
  static constexpr std::size_t only = 0;

  struct Load {
    CpuTicks ticks;
    unsigned cpus;
    std::uint64_t memory;
    Duration clock_shift;  // add to the agent's wall clock to get this machine's
  };

  // The agent starts at the first call. A stop signal aborts the wait for it, unless `to_clean_up` is set.
  AgentLink(std::string host, std::vector<CommandWords> commands, bool to_clean_up = false);

  bool is_lost() const { return !loss(only).empty(); }
  Json call(std::string_view method, const Json& params);

  // Opens the session and returns the host's machine facts. The agent removes `run_folder` when it exits. A
  // missing `directory` is an error only if `must_enter`.
  std::map<std::string, std::string> open(const std::string& run_folder, const std::string& directory,
                                          bool must_enter, bool in_private);
  Load load();

  // Runs a command to completion, or until a stop signal if `stoppable`. Returns an error message, or an
  // empty string on success.
  std::string run_step(const CommandWords& words, const Environment& environment, Duration timeout,
                       bool stoppable = true);

  // Upload and download files. `path` is relative to the agent's run folder.
  void store(const std::string& path, std::string_view bytes);
  void fetch(const std::string& path, const std::filesystem::path& here);

 private:
  void after_call() override;

  std::string host_;
};

}  // namespace linksmith::matrix
