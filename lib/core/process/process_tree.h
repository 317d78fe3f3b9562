// A process and all its descendants. Three subclasses track the descendants: by a process group (Job), a PID
// namespace (InitProcess) or a subreaper (UserCommand). All three share terminate().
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
