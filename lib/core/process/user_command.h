// The COMMAND of `run -- COMMAND`, and whatever it starts. It keeps the terminal's process group, so its
// processes are found in other ways: orphans become children of this process, and all inherit a variable that
// marks them.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>
#include "core/descriptor.h"
#include "core/process/child_process.h"
#include "core/process/process_tree.h"

namespace linksmith::inline process {

class UserCommand final : public ProcessTree {
 public:
  // Starts a watchdog, which kills the marked processes if this one is killed. This process must not have
  // started another thread yet.
  UserCommand();

  // `spared` is a child of this process that does not belong to the command, or 0.
  void start(std::vector<std::string> words, int output, pid_t spared);
  void await(Duration timeout) { process_->await(timeout); }
  bool has_ended() { return process_->status().has_value(); }
  // Ends the command, and then all that it left running. Returns the command's exit status.
  int finish();

  void signal_all(int number) override;

 private:
  bool await_all(Time deadline) override;

  Descriptor lifeline_;
  std::optional<ChildProcess> watchdog_;
  std::optional<ChildProcess> process_;
  pid_t spared_ = 0;
  int signal_ = 0;  // the latest that signal_all() was given
  std::set<pid_t> signalled_;
};

}  // namespace linksmith::inline process
