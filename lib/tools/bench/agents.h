// The connections to an outline's agents, with the tools and machine facts that each agent has announced.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "runtime/agent_client/agent_client.h"
#include "tools/bench/outline.h"
#include "tools/bench/profile.h"

namespace linksmith::bench {

class Agents final : public AgentClient {
 public:
  // `tick` is called a few times a second during a wait.
  Agents(const Outline& outline, std::function<void()> tick);

  // Starts the agents that are not running, or only the local ones. An agent that cannot start counts as
  // lost.
  void open(bool only_local = false);
  // Ends an agent with all its jobs.
  void close(std::size_t agent);

  const std::string& name(std::size_t agent) const { return outline_.agents[agent].name; }
  // Empty unless the agent has been opened.
  const std::vector<ToolDescription>& tools(std::size_t agent) const { return tools_[agent]; }
  std::vector<Fact>& facts() noexcept { return facts_; }

  JobId launch_tool(const ToolUse& use);
  // Gives each open agent its own tear-down steps in advance, to run if its connection to the manager drops.
  void set_teardown(const std::vector<Step>& steps);

 private:
  void after_call() override { tick_(); }
  void take_announcement(std::size_t agent, const Json& announcement);

  const Outline& outline_;
  std::function<void()> tick_;
  std::vector<bool> is_open_;
  std::vector<std::vector<ToolDescription>> tools_;
  std::vector<Fact> facts_;
};

}  // namespace linksmith::bench
