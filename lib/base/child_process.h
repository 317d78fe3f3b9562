// The owner of a process that linksmith started. The process does not outlive its owner.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/pinned.h"
#include "base/quantities.h"

namespace linksmith {

class ChildProcess : Pinned {
 public:
  // Looks for arguments[0] on PATH; no shell is involved. The descriptors become its standard streams.
  explicit ChildProcess(std::vector<std::string> arguments, int output = 1, int errors = 2, int input = 0);
  // A copy of this process that runs `work` and ends with its result, or when the calling thread does. Of the
  // descriptors above the standard three, it keeps only those that are listed, if there is a list.
  ChildProcess(const std::function<int()>& work, std::optional<std::vector<int>> kept);
  ~ChildProcess();

  // The status as a shell gives it (128 + the signal, if one ended it), or nothing while it runs.
  std::optional<int> status();
  // Whether it ended in time. A signal cuts the wait short.
  bool await(Duration patience);
  // Waits for it.
  int final_status();
  void signal(int number) const;
  pid_t id() const noexcept { return id_; }

 private:
  pid_t id_ = 0;
  std::optional<int> status_;
};

// Such as "ended with status 1" or "was ended by SIGSEGV".
std::string how_it_ended(int shell_status);

// From what waitpid() gives to what a shell does.
int shell_status(int raw) noexcept;

// As exec() takes them.
std::vector<char*> pointers_to(std::vector<std::string>& arguments);

// Turns this process into the program that arguments[0] names. Returns only with errno set.
void execute(std::vector<std::string> arguments);

}  // namespace linksmith
