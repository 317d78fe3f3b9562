#include "tools/bench/agents.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "core/machine.h"
#include "core/spelling.h"

namespace linksmith::bench {

Agents::Agents(const Outline& outline, std::function<void()> tick)
    : AgentClient(AgentPool::StopPolicy::end_logins),
      outline_(outline),
      tick_(std::move(tick)),
      is_open_(outline.agents.size()),
      tools_(outline.agents.size()) {
  for (const AgentPlan& agent : outline.agents) pool().add(agent.name, agent.commands);
}

void Agents::open(bool only_local) {
  std::vector<std::size_t> closed;
  for (std::size_t agent = 0; agent < is_open_.size(); ++agent) {
    if (is_open_[agent] || (only_local && !outline_.agents[agent].is_local)) continue;
    is_open_[agent] = true;
    closed.push_back(agent);
  }
  const auto params = [&](std::size_t agent) -> Json {
    return {{"run_folder", outline_.run_folder},
            {"directory", absolute(outline_.files[0].path).parent_path()},
            {"tools", outline_.agents[agent].tool_folders},
            {"private", outline_.agents[agent].is_private}};
  };
  pool().call(closed, "open", params,
              [this](std::size_t agent, const Json& result) { take_announcement(agent, result); });
}

void Agents::take_announcement(std::size_t agent, const Json& announcement) {
  for (const auto& [fact, value] : announcement.at("machine").items())
    facts_.push_back({name(agent), "machine", fact, value});
  facts_.push_back({name(agent), "software", "agent", announcement.at("program")});
  tools_[agent].clear();
  for (const Json& json : announcement.at("tools")) {
    ToolDescription tool{json.at("name"),
                         choose<ToolKind>(json.at("kind").get<std::string>(), tool_kind_names),
                         {},
                         json.at("version"),
                         json.at("fault")};
    for (const auto& [input, usual] : json.at("inputs").items())
      tool.inputs.push_back({input, usual.is_null() ? std::nullopt : std::optional<std::string>(usual)});
    tools_[agent].push_back(std::move(tool));
  }
}

void Agents::close(std::size_t agent) {
  restart(agent);
  is_open_[agent] = false;
}

JobId Agents::launch_tool(const ToolUse& use) {
  Json arguments = Json::array();
  for (const Argument& argument : use.arguments)
    arguments.push_back(Json::array({argument.name, argument.value}));
  return launch(use.agent, Json{{"tool", use.tool}, {"arguments", arguments}});
}

void Agents::set_teardown(const std::vector<Step>& steps) {
  for (std::size_t agent = 0; agent < is_open_.size(); ++agent) {
    std::vector<CleanupStep> own;
    for (const Step& step : steps) {
      if (step.agent == agent) own.push_back({step.command, step.environment, step.timeout});
    }
    if (is_open_[agent]) set_cleanup_steps(agent, own);
  }
}

}  // namespace linksmith::bench
