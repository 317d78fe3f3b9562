// The owner of a process that linksmith started. The process does not outlive its owner.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/pinned.h"

namespace linksmith {

class ChildProcess : Pinned {
 public:
  // Looks for arguments[0] on PATH; no shell is involved. `output` and `errors` become its standard streams.
  explicit ChildProcess(std::vector<std::string> arguments, int output = 1, int errors = 2);
  ~ChildProcess();

  // The status as a shell gives it (128 + the signal, if one ended it), or nothing while it runs.
  std::optional<int> status();
  void signal(int number) const;

 private:
  pid_t id_ = 0;
  std::optional<int> status_;
};

}  // namespace linksmith
