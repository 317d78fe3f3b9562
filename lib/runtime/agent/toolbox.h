// The tools that an agent has on its machine: linksmith's own, and the executables in the user's folders.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "runtime/agent/tool.h"

namespace linksmith::inline agent {

using ToolArguments = std::vector<std::pair<std::string, std::string>>;

class Toolbox {
 public:
  // Asks each executable to describe itself. Throws a RunError for a folder that cannot be read.
  explicit Toolbox(const std::vector<std::string>& folders);

  const std::vector<ToolDescription>& tools() const noexcept { return tools_; }
  // For a Job. The arguments have been checked against the description, and have its defaults.
  std::function<int()> work(const std::string& tool, const ToolArguments& arguments) const;

 private:
  void add_own(ToolDescription tool);
  void add_executable(const std::filesystem::path& path);

  std::vector<ToolDescription> tools_;
  std::map<std::string, std::vector<std::string>> commands_;  // of those that are programs
};

}  // namespace linksmith::inline agent
