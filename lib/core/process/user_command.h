// Runs the COMMAND of `run -- COMMAND`. The command stays in the terminal's process group, so its descendants
// are tracked in other ways: this process is their subreaper, and they inherit a marker environment variable.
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
  int signal_ = 0;  // the last signal passed to signal_all()
  std::set<pid_t> signalled_;
};

}  // namespace linksmith::inline process
