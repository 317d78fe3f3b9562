// One agent, as a matrix uses it. Every method throws a HostLost once it has ended, hung or failed.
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
  // The index of its agent, for the methods of AgentClient.
  static constexpr std::size_t only = 0;

  struct Load {
    CpuTicks ticks;
    unsigned cpus;
    std::uint64_t memory;
    Duration clock_shift;  // from its wall clock to this machine's
  };

  // It starts at the first call. A stop signal ends the wait for that, unless it is `to_clean_up`.
  AgentLink(std::string host, std::vector<CommandWords> commands, bool to_clean_up = false);

  bool is_lost() const { return !loss(only).empty(); }
  Json call(std::string_view method, const Json& params) { return AgentClient::call(only, method, params); }

  // Its run folder goes when it does. If `directory` is not there, that is an error only if `must_enter`.
  // Returns its machine's facts.
  std::map<std::string, std::string> open(const std::string& run_folder, const std::string& directory,
                                          bool must_enter, bool in_private);
  Load load();

  // Runs a command to its end, or if `stoppable` to a stop signal. Returns how it failed; empty if it did
  // not.
  std::string run_step(const CommandWords& words, const Environment& environment, Duration timeout,
                       bool stoppable = true);

  // Paths there are within the run folder.
  void store(const std::string& path, std::string_view bytes);
  void fetch(const std::string& path, const std::filesystem::path& here);

 private:
  void after_call() override;

  std::string host_;
};

}  // namespace linksmith::matrix
