// Describes tools: programs that take named inputs and print results as lines of JSON. A prober puts a load
// on a device, and a listener monitors it. docs/tools.md has the protocol.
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
  std::optional<std::string> usual;           // the default; nullopt if the input is required
  void (*check)(std::string_view) = nullptr;  // throws an InputError
};

struct ToolDescription {
  std::string name;
  ToolKind kind = ToolKind::prober;
  std::vector<ToolInput> inputs{};
  std::string version{};
  std::string fault{};  // why the tool is unusable on this machine; empty if it is usable
};

// The values of all inputs of a built-in tool, by name.
using ToolValues = std::map<std::string, std::string>;

// The built-in tools, whether or not this machine can run them. The tester checks its own inputs.
const std::vector<ToolDescription>& own_tools();

// Checks the constraints that involve several inputs. Throws an InputError.
void check_own_tool(std::string_view name, const ToolValues& values);

// The tool's expected run time, if its inputs determine one.
std::optional<Duration> tool_duration(std::string_view name, const ToolValues& values);

}  // namespace linksmith::inline agent
