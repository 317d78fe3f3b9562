// The agent's side of a benchmark: it runs the manager's commands and tools as jobs, and cleans up after
// them.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>

#include "core/process/job.h"
#include "core/rpc/protocol.h"
#include "runtime/agent/toolbox.h"

namespace linksmith::inline agent {

class JobRunner : Immovable {
 public:
  JobRunner();
  // Runs the tear-down that it was left with, then ends its jobs and removes its folders.
  ~JobRunner();

  // They last as long as it does.
  void add_methods(RpcMethods& methods);

  // Empty until it is opened with one.
  const std::filesystem::path& run_folder() const noexcept { return run_folder_; }

  bool is_private() const noexcept { return is_private_; }

  // Looks after the jobs until `descriptor` is readable. False if a signal has told it to end.
  bool work_until_readable(int descriptor);

 private:
  struct Entry {
    std::unique_ptr<Job> job;
    std::string service;
    std::filesystem::path kept;  // a tool's folder for files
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
  std::optional<Toolbox> toolbox_;
  std::filesystem::path run_folder_;
  std::map<std::uint64_t, Entry> jobs_;
  std::unique_ptr<Json> cleanup_steps_;
};

}  // namespace linksmith::inline agent
