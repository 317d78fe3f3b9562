// A parsed outline, with its sketches and inputs expanded: everything that a benchmark will do.
#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/agent_client/via.h"
#include "tools/bench/record.h"
#include "tools/bench/tester_settings.h"

namespace linksmith::bench {

inline constexpr int outline_format_version = 1;
// This limit keeps sums of durations from overflowing.
inline constexpr Duration longest_benchmark = std::chrono::years(10);

struct AgentPlan {
  std::string name;
  std::vector<CommandWords> commands{};  // alternative commands that start the agent
  bool is_local = true;
  bool is_private = false;  // the agent has its own network namespace
  std::vector<std::string> tool_folders{};
};

// A step or a tool that targets a group is expanded to one copy per agent. `agent` indexes Outline::agents.
struct Step {
  Place place;
  std::size_t agent = 0;
  CommandWords command{};
  std::map<std::string, std::string> environment{};
  Duration timeout = std::chrono::seconds(60);
  std::string service{};  // the service's name, if the command keeps running
  CommandWords ready{};   // a command that succeeds once the service is ready
  std::string version{};  // the software whose version the command prints
};

struct ToolUse {
  Place place;
  std::size_t agent = 0;
  std::string name{};
  std::string tool{};
  ToolKind kind = ToolKind::prober;
  ArgumentList arguments{};
  std::optional<Duration> timeout{};
  std::optional<Duration> duration{};  // for a listener that runs for a fixed time
  std::optional<Duration> expected{};  // estimated run time, set by bind_to_tool()
};

struct Task {
  std::string name;
  bool in_sequence = false;
  std::vector<ToolUse> tools{};

  // The estimated duration, capped at `longest_benchmark`. Tools of unknown duration count as zero.
  Duration expected() const;
  bool has_unknown_time() const;
};

// The `configure` steps of one sketch, or of the outline itself. `key` encodes the inputs that the steps can
// see, so the steps need to run again only when it changes.
struct Section {
  std::string key;
  std::vector<Step> steps;
};

struct Configuration {
  Inputs swept;
  std::vector<Section> configure{};
  std::vector<Step> between{};
  std::vector<Task> tasks{};
};

struct SourceFile {
  std::filesystem::path path;
  std::string content;
};

struct Outline {
  std::string name;
  std::vector<SourceFile> files{};  // the outline, and then its sketches
  Inputs inputs{};                  // the inputs that are not swept
  std::vector<AgentPlan> agents{};
  std::string run_folder{};  // empty if nothing uses it
  std::vector<Step> setup{};
  std::vector<Step> teardown{};
  std::vector<Configuration> configurations{};
  std::uint32_t repeats = 1;
  Duration interval{};
  std::optional<std::chrono::system_clock::time_point> start{};
  std::vector<std::string> notes{};  // shown to the user before the run

  // A hash that is equal for outlines with the same trials. It decides whether a run can be resumed.
  std::string fingerprint() const;
};

bool is_builtin_tool(std::string_view name);

// Validates `use` against the tool's description, fills in default inputs, and estimates the duration. Throws
// an InputError with the location in the outline.
void bind_to_tool(ToolUse& use, const ToolDescription& tool, const AgentPlan& agent);

}  // namespace linksmith::bench
