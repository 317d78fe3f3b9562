// Runs a process in its own process group, and captures its output. The whole group is killed when the Job's
// owner exits or dies.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/descriptor.h"
#include "core/process/child_process.h"
#include "core/process/output_pipe.h"
#include "core/process/process_tree.h"
#include "core/quantities.h"

namespace linksmith::inline process {

using Environment = std::map<std::string, std::string>;

class Job final : public ProcessTree {
 public:
  struct Line {
    Duration time;  // since the job started
    std::string text;
  };

  // Runs `work` in a child process, and prints what it throws on the child's standard error. With `in_lines`,
  // standard output is collected line by line; otherwise it joins standard error. `folder` is removed if the
  // owner dies. The job makes progress only while `loop` runs.
  Job(EventLoop& loop, const std::function<int()>& work, const Environment& environment, bool in_lines,
      const std::filesystem::path& folder = {});
  ~Job() override;

  // Returns a `work` function that executes a program. No shell is involved.
  static std::function<int()> program(std::vector<std::string> words);

  // Runs the loop, and returns whether the job ended in time.
  bool await(Duration timeout) { return await_all(machine_time() + timeout); }
  void signal_all(int number) override;

  pid_t id() const noexcept { return process_->id(); }
  std::optional<int> status() const noexcept { return status_; }
  // Valid once the job has exited.
  Duration lifetime() const noexcept { return lifetime_; }
  std::vector<Line> take_lines() { return std::exchange(lines_, {}); }
  // The last 2000 bytes of the job's standard error.
  const std::string& stderr_tail() const noexcept { return errors_; }

 private:
  // Waits for the group leader only. The destructor kills the other processes.
  bool await_all(Time deadline) override;
  void check_for_exit();
  void take_output(std::string_view text);
  void take_errors(std::string_view text);

  EventLoop& loop_;
  Time began_ = machine_time();
  Duration lifetime_{};
  OutputPipe output_pipe_{loop_, [this](std::string_view text) { take_output(text); }};
  OutputPipe errors_pipe_{loop_, [this](std::string_view text) { take_errors(text); }};
  Descriptor lifeline_;
  std::optional<ChildProcess> process_;
  Descriptor pidfd_;
  EventLoop::Watch exit_watch_;
  std::optional<int> status_;
  std::uint64_t printed_ = 0;
  std::string open_line_;
  std::vector<Line> lines_;
  std::string errors_;
};

// Formats the tail of a job's output as " (one line)", to end an error message. Empty if there was no output.
std::string error_suffix(const std::string& said);

}  // namespace linksmith::inline process
