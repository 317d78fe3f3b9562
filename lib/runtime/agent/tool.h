// Probers put a load on something, and listeners watch. Both are tools: programs that are given inputs, and
// print what they find as lines of JSON. docs/tools.md has the protocol.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/quantities.h"

namespace linksmith::inline agent {

enum class ToolKind : std::uint8_t { prober, listener };
inline constexpr auto tool_kind_names = std::to_array<std::string_view>({"prober", "listener"});

struct ToolInput {
  std::string name;
  std::optional<std::string> usual;           // nothing if it must be given
  void (*check)(std::string_view) = nullptr;  // throws an InputError
};

struct ToolDescription {
  std::string name;
  ToolKind kind = ToolKind::prober;
  std::vector<ToolInput> inputs{};
  std::string version{};
  std::string fault{};  // why it cannot be used here
};

// Every input of one of linksmith's own tools.
using ToolValues = std::map<std::string, std::string>;

// linksmith's own, whatever this machine has. The tester's inputs are left to it.
const std::vector<ToolDescription>& own_tools();

// What one input cannot show. Throws an InputError.
void check_own_tool(std::string_view name, const ToolValues& values);

// How long a tool with these inputs will run, as far as they say.
std::optional<Duration> tool_duration(std::string_view name, const ToolValues& values);

}  // namespace linksmith::inline agent
