// The agent's side of a benchmark: runs the client's commands and tools as jobs, and cleans up after them.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>

#include "core/process/job.h"
#include "core/rpc/protocol.h"
#include "runtime/agent/tool_registry.h"

namespace linksmith::inline agent {

class JobRunner : Immovable {
 public:
  JobRunner();
  // Runs the client's cleanup steps, then ends the remaining jobs and removes their folders.
  ~JobRunner();

  // The methods must not be called after this object is destroyed.
  void add_methods(RpcMethods& methods);

  // Empty until the `open` method names a run folder.
  const std::filesystem::path& run_folder() const noexcept { return run_folder_; }

  bool is_private() const noexcept { return is_private_; }

  // Services the jobs until `descriptor` is readable. Returns false on a stop signal.
  bool work_until_readable(int descriptor);

 private:
  struct Entry {
    std::unique_ptr<Job> job;
    std::string service;
    std::filesystem::path kept;  // where a tool leaves files for the client
    bool end_told = false;
    std::string words_told{};
  };

  Json open(const Json& params);
  Json launch(const Json& params);
  Json news(const Json& params);
  Json forget(std::uint64_t id);

  EventLoop loop_;
  bool is_open_ = false;
  bool is_private_ = false;
  std::optional<ToolRegistry> tool_registry_;
  std::filesystem::path run_folder_;
  std::map<std::uint64_t, Entry> jobs_;
  std::unique_ptr<Json> cleanup_steps_;
};

}  // namespace linksmith::inline agent
