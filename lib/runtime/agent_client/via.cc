#include "runtime/agent_client/via.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "core/yaml/placeholders.h"
#include "runtime/agent/host.h"

namespace linksmith::inline agent_client {
namespace {

constexpr const char* agent_name = "linksmith-agent";

bool mentions(const CommandWords& words, std::string_view part) {
  return std::ranges::any_of(words,
                             [&](const std::string& word) { return word.find(part) != std::string::npos; });
}

// A node that shares this machine's files, or has the same package, has the agent at the same path.
std::vector<std::string> likely_agents() {
  std::error_code unknown;
  const std::filesystem::path beside = program_beside(agent_name);
  if (!std::filesystem::exists(beside, unknown)) return {agent_name};
  if (is_plain_word(beside.string())) return {beside, agent_name};
  // The path would need quoting, so extend PATH. That works for local commands such as `ip netns exec`.
  const char* const path = std::getenv("PATH");
  const std::string folder = ':' + beside.parent_path().string();
  if (path != nullptr && !std::string_view(path).ends_with(folder))
    setenv("PATH", (path + folder).c_str(), 1);
  return {agent_name};
}

}  // namespace

bool is_plain_word(std::string_view word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c >= 0x80 ||
           std::string_view("._-:@/+").find(static_cast<char>(c)) != std::string::npos;
  };
  return !word.starts_with('-') && std::ranges::all_of(word, is_plain);
}

std::vector<CommandWords> agent_commands(const Placed<CommandWords>& via, const std::string& node,
                                         const std::optional<std::string>& agent) {
  CommandWords words = via.value;
  if (mentions(words, "{node}") && !is_plain_word(node)) {
    throw InputError(via.place,
                     fmt::format("the name '{}' cannot stand for {{node}}, since the command could read "
                                 "it as more than a name; give that node a 'via' without it",
                                 node));
  }
  if (!mentions(words, "{agent}") && !mentions(words, agent_name)) words.emplace_back("{agent}");
  const bool has_choice = mentions(words, "{agent}") && !agent;
  std::vector<CommandWords> commands;
  for (const std::string& path : has_choice ? likely_agents() : std::vector{agent.value_or("")}) {
    const auto value_of = [&](const Placeholder& placeholder) {
      return placeholder.name == "node"    ? node
             : placeholder.name == "agent" ? std::optional(path)
                                           : std::nullopt;
    };
    for (std::string& word : commands.emplace_back(words)) word = replace_placeholders(word, value_of);
  }
  return commands;
}

}  // namespace linksmith::inline agent_client
