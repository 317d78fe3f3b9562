// The COMMAND of `run -- COMMAND`, and whatever it starts in turn.
#pragma once

#include "base/child_process.h"
#include "command_line.h"

namespace linksmith {

class UserCommand {
 public:
  // `spared` are children of this process that are not the command's.
  UserCommand(Arguments words, int output, std::vector<pid_t> spared);

  void await(Duration patience) { process_.await(patience); }
  bool ended() { return process_.status().has_value(); }

  // Ends the command and all that it left running, first by asking. Returns the command's status.
  int finish();

 private:
  ChildProcess process_;
  std::vector<pid_t> spared_;
};

}  // namespace linksmith
