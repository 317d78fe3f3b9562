#include "runtime/agent/tool_registry.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "core/decimal_value.h"
#include "core/error.h"
#include "core/process/job.h"
#include "core/rpc/protocol.h"
#include "core/spelling.h"
#include "runtime/agent/host.h"
#include "runtime/agent/listeners.h"
#include "runtime/agent/probers.h"

namespace linksmith::inline agent {
namespace {

// Runs a command and returns its stdout. Throws a RunError if the command fails.
std::string answer_of(const std::vector<std::string>& words) {
  EventLoop loop;
  Job job(loop, Job::program(words), {}, true);
  if (!job.await(std::chrono::seconds(3)))
    throw RunError(fmt::format("'{} {}' did not end within 3 s", words[0], words[1]));
  if (job.status() == 127) throw RunError(trimmed(job.stderr_tail()));
  if (job.status() != 0)
    throw RunError(fmt::format("'{} {}' ended with status {} {}", words[0], words[1], *job.status(),
                               trimmed(job.stderr_tail())));
  std::string text;
  for (const Job::Line& line : job.take_lines()) text += line.text + '\n';
  return text;
}

std::string main_program() {
  std::error_code unknown;
  const std::filesystem::path beside = program_beside("linksmith");
  return std::filesystem::exists(beside, unknown) ? beside.string() : "linksmith";
}

}  // namespace

ToolRegistry::ToolRegistry(const std::vector<std::string>& folders) {
  commands_["tester"] = {main_program(), "bench", "probe"};
  for (const ToolDescription& tool : own_tools()) add_own(tool);
  for (const std::string& folder : folders) {
    std::error_code error;
    const std::set<std::filesystem::path> paths(std::filesystem::directory_iterator(folder, error), {});
    if (error) throw RunError(fmt::format("cannot read the folder of tools {}: {}", folder, error.message()));
    for (const std::filesystem::path& path : paths) {
      const std::string name = path.filename();
      if (!name.starts_with('.') && !name.ends_with('~') && is_regular_file(path, error))
        add_executable(absolute(path));
    }
  }
}

void ToolRegistry::add_own(ToolDescription tool) {
  const std::map<std::string, std::vector<std::string>> version_commands{
      {"tester", {main_program(), "--version"}},
      {"ping", {"ping", "-V"}},
      {"iperf3", {"iperf3", "--version"}},
      {"capture", {"tcpdump", "--version"}}};
  try {
    const std::string answer = version_commands.contains(tool.name)
                                   ? answer_of(version_commands.at(tool.name))
                                   : "linksmith-agent " LINKSMITH_VERSION;
    tool.version = answer.substr(0, answer.find('\n'));
  } catch (const RunError& error) {
    tool.fault = error.what();
  }
  tools_.push_back(std::move(tool));
}

// A broken tool is listed too, with its fault, so that a user who asks for it learns what is wrong.
void ToolRegistry::add_executable(const std::filesystem::path& path) {
  const bool executable = access(path.c_str(), X_OK) == 0;
  const auto earlier = std::ranges::find(tools_, path.stem().string(), &ToolDescription::name);
  if (earlier != tools_.end()) {
    if (!executable) return;
    const bool was_usable =
        commands_.contains(earlier->name) || earlier - tools_.begin() < std::ssize(own_tools());
    earlier->fault = fmt::format("{} has the name of another tool; rename it", path.string());
    if (was_usable) return;
    tools_.erase(earlier);
  }
  ToolDescription& tool = tools_.emplace_back(ToolDescription{path.stem()});
  if (!executable) {
    tool.fault = fmt::format("{} is not executable; run 'chmod +x' on it", path.string());
    return;
  }
  commands_[tool.name] = {path};
  try {
    const Json json = Json::parse(answer_of({path, "--describe"}));
    tool.kind = choose<ToolKind>(json.at("kind").get<std::string>(), tool_kind_names);
    const auto as_text = [](const Json& value) {
      return value.is_string() ? value.get<std::string>() : value.dump();
    };
    tool.version = as_text(json.value("version", Json("")));
    const Json inputs = json.value("inputs", Json::object());
    for (const auto& [name, usual] : inputs.items())
      tool.inputs.push_back({name, usual.is_null() ? std::nullopt : std::optional(as_text(usual))});
  } catch (const std::exception& error) {
    tool.fault = fmt::format("{} does not describe itself: {}", path.string(), error.what());
  }
}

std::function<int()> ToolRegistry::work(const std::string& tool, const ToolArguments& arguments) const {
  if (commands_.contains(tool)) {
    std::vector<std::string> words = commands_.at(tool);
    for (const auto& [name, value] : arguments) words.push_back(fmt::format("{}={}", name, value));
    return Job::program(std::move(words));
  }
  const std::map<std::string, void (*)(const ToolValues&)> own{
      {"ping", probe_with_ping}, {"iperf3", probe_with_iperf3},      {"process", listen_to_process},
      {"host", listen_to_host},  {"interface", listen_to_interface}, {"capture", listen_with_capture},
      {"ovs", listen_to_ovs}};
  return [run = own.at(tool), values = ToolValues(arguments.begin(), arguments.end())] {
    run(values);
    return 0;
  };
}

}  // namespace linksmith::inline agent
