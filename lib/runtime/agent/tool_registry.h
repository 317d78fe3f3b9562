// The tools available to an agent: the built-in tools, and the executables in the user's tool folders.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "runtime/agent/tool.h"

namespace linksmith::inline agent {

using ToolArguments = std::vector<std::pair<std::string, std::string>>;

class ToolRegistry {
 public:
  // Runs each executable with --describe. Throws a RunError for a folder that cannot be read.
  explicit ToolRegistry(const std::vector<std::string>& folders);

  const std::vector<ToolDescription>& tools() const noexcept { return tools_; }
  // Returns the function that a Job runs. `arguments` must already be validated and include the defaults.
  std::function<int()> work(const std::string& tool, const ToolArguments& arguments) const;

 private:
  void add_own(ToolDescription tool);
  void add_executable(const std::filesystem::path& path);

  std::vector<ToolDescription> tools_;
  std::map<std::string, std::vector<std::string>> commands_;  // for tools that are separate programs
};

}  // namespace linksmith::inline agent
