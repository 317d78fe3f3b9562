#include "tools/bench/outline.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/spelling.h"
#include "tools/bench/suite_evaluation.h"

namespace linksmith::bench {

Duration Task::expected() const {
  Duration all{};
  std::map<std::string, Duration> longest_by_name;
  for (const ToolUse& use : tools)
    longest_by_name[use.name] = std::max(longest_by_name[use.name], use.expected.value_or(Duration::zero()));
  for (const auto& [tool, time] : longest_by_name)
    all = std::min(longest_benchmark,
                   in_sequence ? all + std::min(time, longest_benchmark) : std::max(all, time));
  return all;
}

bool Task::has_unknown_time() const {
  return std::ranges::any_of(
      tools, [](const ToolUse& use) { return use.kind == ToolKind::prober && !use.expected; });
}

std::string Outline::fingerprint() const {
  std::string all = inputs_text(inputs);
  for (const SourceFile& file : files) all += '\n' + sha256(file.content);
  for (const Configuration& configuration : configurations) all += '\n' + inputs_text(configuration.swept);
  return sha256(all);
}

bool is_builtin_tool(std::string_view name) {
  return std::ranges::count(own_tools(), name, &ToolDescription::name) != 0;
}

void bind_to_tool(ToolUse& use, const ToolDescription& tool, const AgentPlan& agent) {
  if (tool.kind != use.kind)
    throw InputError(use.place, fmt::format("'{0}' is a {1}, so it belongs under '{1}s'", tool.name,
                                            name_of(tool.kind, tool_kind_names)));
  if (tool.name == tester_tool) {
    use.expected =
        suite_duration(read_tester_settings(use.arguments, use.place, false)) + std::chrono::seconds(1);
    return;
  }
  std::vector<std::string_view> names;
  names.reserve(tool.inputs.size());
  for (const ToolInput& input : tool.inputs) names.emplace_back(input.name);
  const bool is_own = is_builtin_tool(tool.name);
  ToolValues values;
  for (const Argument& argument : use.arguments) {
    const auto input = std::ranges::find(tool.inputs, argument.name, &ToolInput::name);
    if (input == tool.inputs.end())
      throw InputError(argument.place,
                       fmt::format("'{}' on '{}' has no such input; it has {}", tool.name, agent.name,
                                   names.empty() ? "none" : fmt::to_string(fmt::join(names, ", "))));
    if (!values.emplace(argument.name, argument.value).second && is_own)
      throw InputError(argument.place, "give one value; to try several, put them under 'sweep'");
    if (input->check != nullptr) at_place(argument.place, [&] { input->check(argument.value); });
  }
  for (const ToolInput& input : tool.inputs) {
    if (values.contains(input.name)) continue;
    if (!input.usual)
      throw InputError(use.place,
                       fmt::format("'{}' needs the input '{}', under 'with'", tool.name, input.name));
    values.emplace(input.name, *input.usual);
    use.arguments.push_back({input.name, *input.usual, use.place});
  }
  at_place(use.place, [&] { check_own_tool(tool.name, values); });
  use.expected = use.kind == ToolKind::listener ? use.duration : tool_duration(tool.name, values);
}

}  // namespace linksmith::bench
