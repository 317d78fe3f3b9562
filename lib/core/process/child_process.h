// The owner of a process that linksmith started. The process does not outlive its owner.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/descriptor.h"
#include "core/immovable.h"
#include "core/quantities.h"

namespace linksmith::inline process {

// The descriptors that become a child's standard input, output and error.
struct StandardStreams {
  int input = 0;
  int output = 1;
  int errors = 2;
};

// Starts a program without forking, which is much faster from a large process. It looks for arguments[0] on
// PATH, and no shell is involved. With `detached`, the program gets its own process group and an empty signal
// mask. The caller must reap it. Throws a RunError.
pid_t spawn(std::vector<std::string> arguments, StandardStreams streams, bool detached = false);

// For a forked child: gives it a session of its own, an empty signal mask and these streams.
void detach(StandardStreams streams);

class ChildProcess : Immovable {
 public:
  // Runs a program, as spawn() does.
  explicit ChildProcess(std::vector<std::string> arguments, StandardStreams streams = {})
      : id_(spawn(std::move(arguments), streams)) {}
  // Forks a child that runs `work` and exits with its result. The child is killed if the calling thread ends.
  // If `kept` is given, the child closes every descriptor except those listed and the standard three.
  ChildProcess(const std::function<int()>& work, std::optional<std::vector<int>> kept);
  ~ChildProcess();

  // The shell-style exit status (128 + the signal, if it was killed), or nullopt while the process runs.
  std::optional<int> status();
  // Returns whether the process exited within the timeout. A signal cuts the wait short.
  bool await(Duration timeout);
  // The same, but signals do not cut the wait short.
  bool await_until(Time deadline);
  // Blocks until the process exits.
  int final_status();
  void signal(int number) const;
  pid_t id() const noexcept { return id_; }

 private:
  pid_t id_ = 0;
  std::optional<int> status_;
};

// Such as "ended with status 1" or "was ended by SIGSEGV".
std::string exit_status_text(int shell_status);

// A descriptor that becomes readable when the process ends. It is -1 on a kernel that has no pidfd.
Descriptor open_pidfd(pid_t process);

// Calls execvp(), and throws a RunError if that fails.
[[noreturn]] void execute(std::vector<std::string> arguments);

}  // namespace linksmith::inline process
