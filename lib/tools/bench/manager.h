// The manager turns each task into instructions for agents and monitors, and their answers into evaluations.
#pragma once

#include <filesystem>
#include <functional>

#include "tools/bench/agents.h"
#include "tools/bench/player.h"
#include "tools/bench/stage.h"

namespace linksmith::bench {

class Manager final : public Performer {
 public:
  // Files that tools leave go to `folder`.
  Manager(Outline& outline, std::filesystem::path folder, std::function<void()> tick,
          const Stage::Warn& warn);
  // Tears down.
  ~Manager() override;

  // Starts the agents, and holds the outline against the tools that they announce. No step runs. Throws an
  // InputError for a tool that is used wrongly, and a RunError for an agent or a tool that is not to be had.
  void meet_agents(bool only_local = false);

  void begin() override { stage_.set_up(); }
  void perform(const Configuration& configuration, const Task& task, TrialRecord& record) override;
  std::vector<Fact> take_facts() override { return std::exchange(agents_.facts(), {}); }

 private:
  void bind(ToolUse& use);

  Outline& outline_;
  std::filesystem::path folder_;
  Stage::Warn warn_;
  Agents agents_;
  Stage stage_;
};

}  // namespace linksmith::bench
