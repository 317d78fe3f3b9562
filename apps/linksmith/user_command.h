// The COMMAND of `run -- COMMAND`, and whatever it starts in turn.
#pragma once

#include "base/child_process.h"
#include "command_line.h"

namespace linksmith {

class UserCommand {
 public:
  // `spared` is a child of this process that is not the command's, or 0.
  UserCommand(Arguments words, int output, pid_t spared);

  bool ended() { return process_.status().has_value(); }

  // Ends the command and all that it left running, first by asking. Returns the command's status.
  int finish();

 private:
  ChildProcess process_;
  pid_t spared_;
};

}  // namespace linksmith
