#include "tools/bench/manager.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/spelling.h"
#include "tools/bench/task_run.h"

namespace linksmith::bench {

Manager::Manager(Outline& outline, std::filesystem::path folder, std::function<void()> tick,
                 const Testbed::Warn& warn)
    : outline_(outline),
      folder_(std::move(folder)),
      warn_(warn),
      agents_(outline, std::move(tick)),
      testbed_(outline, agents_, warn) {}

Manager::~Manager() {
  try {
    testbed_.tear_down();
  } catch (const std::exception& error) {
    warn_(fmt::format("tear-down was left to the agents: {}", error.what()));
  }
}

void Manager::connect_agents(bool only_local) {
  agents_.open(only_local);
  for (std::size_t agent = 0; agent < outline_.agents.size(); ++agent) {
    if (!agents_.loss(agent).empty()) throw RunError(agents_.loss(agent));
  }
  for (Configuration& configuration : outline_.configurations) {
    for (Task& task : configuration.tasks) {
      for (ToolUse& use : task.tools) bind(use);
    }
  }
}

void Manager::bind(ToolUse& use) {
  const std::vector<ToolDescription>& tools = agents_.tools(use.agent);
  if (tools.empty()) return;
  const std::string& agent = agents_.name(use.agent);
  const auto tool = std::ranges::find(tools, use.tool, &ToolDescription::name);
  if (tool == tools.end()) {
    std::vector<std::string_view> names;
    for (const ToolDescription& other : tools) {
      if (other.kind == use.kind && other.fault.empty()) names.emplace_back(other.name);
    }
    throw InputError(use.place,
                     fmt::format("the agent '{}' has no {} '{}', only {}", agent,
                                 name_of(use.kind, tool_kind_names), use.tool, fmt::join(names, ", ")));
  }
  const bool is_own = is_builtin_tool(use.tool);
  if (!tool->fault.empty())
    throw Error(is_own ? ExitStatus::could_not_run : ExitStatus::bad_input, use.place,
                fmt::format("the agent '{}' cannot use '{}': {}", agent, use.tool, tool->fault));
  if (!is_own) bind_to_tool(use, *tool, outline_.agents[use.agent]);
  const Fact version{agent, "software", use.tool, tool->version};
  if (!tool->version.empty() && std::ranges::count(agents_.facts(), version) == 0)
    agents_.facts().push_back(version);
}

void Manager::execute(const Configuration& configuration, const Task& task, TrialRecord& record) {
  testbed_.prepare(configuration);
  run_task(task, agents_, testbed_, folder_, record);
}

}  // namespace linksmith::bench
