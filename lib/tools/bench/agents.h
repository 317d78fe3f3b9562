// An outline's agents, with the tools and the facts that each has announced.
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

  // Starts those that do not run, or only the local ones. One that cannot start is lost.
  void open(bool only_local = false);
  // Ends an agent with all its jobs.
  void close(std::size_t agent);

  const std::string& name(std::size_t agent) const { return outline_.agents[agent].name; }
  // Empty unless the agent has been opened.
  const std::vector<ToolDescription>& tools(std::size_t agent) const { return tools_[agent]; }
  std::vector<Fact>& facts() noexcept { return facts_; }

  JobId launch_tool(const ToolUse& use);
  // Gives each open agent its own share of the steps, to run if it loses the manager.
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
