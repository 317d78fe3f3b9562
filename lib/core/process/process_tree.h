// A process together with everything that it starts. There are three ways to keep hold of such a tree: a
// process group (Job), a PID namespace (InitProcess) and a subreaper (UserCommand). All of them end the same
// way.
#pragma once

#include <csignal>
#include "core/immovable.h"
#include "core/machine.h"
#include "core/quantities.h"

namespace linksmith::inline process {

class ProcessTree : Immovable {
 public:
  virtual ~ProcessTree() = default;

  // Sends SIGTERM to every process, and SIGKILL to those that are left after `grace`.
  void terminate(Duration grace) {
    signal_all(SIGTERM);
    if (await_all(machine_time() + grace)) return;
    signal_all(SIGKILL);
    await_all(machine_time() + std::chrono::seconds(1));
  }

  virtual void signal_all(int number) = 0;

 protected:
  // Returns whether they all ended before the deadline.
  virtual bool await_all(Time deadline) = 0;
};

}  // namespace linksmith::inline process
