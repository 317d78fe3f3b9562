// An outline with its sketches and inputs filled in: everything that a benchmark will do.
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
// Sums of times stay far from what a Duration holds.
inline constexpr Duration longest_benchmark = std::chrono::years(10);

struct AgentPlan {
  std::string name;
  std::vector<CommandWords> commands{};  // that may start it
  bool is_local = true;
  bool is_private = false;  // it has a network namespace of its own
  std::vector<std::string> tool_folders{};
};

// A step or a tool that is for a group has been made one for each agent, by its place in the outline's list.
struct Step {
  Place place;
  std::size_t agent = 0;
  CommandWords command{};
  std::map<std::string, std::string> environment{};
  Duration timeout = std::chrono::seconds(60);
  std::string service{};  // its name, if it keeps running
  CommandWords ready{};   // succeeds once the service is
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
  std::optional<Duration> duration{};  // of a listener that does not just accompany the probers
  std::optional<Duration> expected{};  // once the tool is known
};

struct Task {
  std::string name;
  bool in_sequence = false;
  std::vector<ToolUse> tools{};

  // Without the tools whose time is not known, and no more than the longest benchmark.
  Duration expected() const;
  bool has_unknown_time() const;
};

// The per-configuration steps of one sketch, or of the outline itself. They need to run again only when `key`
// changes.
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
  Inputs inputs{};                  // those that are not swept
  std::vector<AgentPlan> agents{};
  std::string run_folder{};  // empty if nothing uses it
  std::vector<Step> setup{};
  std::vector<Step> teardown{};
  std::vector<Configuration> configurations{};
  std::uint32_t repeats = 1;
  Duration interval{};
  std::optional<std::chrono::system_clock::time_point> start{};
  std::vector<std::string> notes{};  // for the user, before it is played

  // Equal for outlines whose trials are the same.
  std::string fingerprint() const;
};

bool is_own_tool(std::string_view name);

// Checks the use against the tool, gives it the tool's defaults, and works out how long it takes. Throws an
// InputError with the place.
void bind_to_tool(ToolUse& use, const ToolDescription& tool, const AgentPlan& agent);

}  // namespace linksmith::bench
