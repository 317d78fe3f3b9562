// The manager executes an outline's tasks: it sends commands to the agents, and turns the tools' output into
// evaluations.
#pragma once

#include <filesystem>
#include <functional>

#include "tools/bench/agents.h"
#include "tools/bench/testbed.h"
#include "tools/bench/trial_scheduler.h"

namespace linksmith::bench {

class Manager final : public TrialExecutor {
 public:
  // Files that the tools produce are saved in `folder`.
  Manager(Outline& outline, std::filesystem::path folder, std::function<void()> tick,
          const Testbed::Warn& warn);
  // Runs the tear-down steps.
  ~Manager() override;

  // Starts the agents and validates the outline against the tools that they announce. No step runs. Throws an
  // InputError if a tool is used wrongly, and a RunError if an agent or a tool is unavailable.
  void connect_agents(bool only_local = false);

  void begin() override { testbed_.set_up(); }
  void execute(const Configuration& configuration, const Task& task, TrialRecord& record) override;
  std::vector<Fact> take_facts() override { return std::exchange(agents_.facts(), {}); }

 private:
  void bind(ToolUse& use);

  Outline& outline_;
  std::filesystem::path folder_;
  Testbed::Warn warn_;
  Agents agents_;
  Testbed testbed_;
};

}  // namespace linksmith::bench
