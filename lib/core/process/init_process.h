// The duties of PID 1 in a PID namespace: it reaps all other processes, and can signal them all.
#pragma once

#include <sys/types.h>

#include <functional>

#include "core/descriptor.h"
#include "core/process/event_loop.h"
#include "core/process/process_tree.h"

namespace linksmith::inline process {

// The process must have one thread. SIGCHLD is blocked from here on, so children must clear their signal
// mask.
class InitProcess final : public ProcessTree {
 public:
  // `status` is shell-style. The process is still a zombie during the call, so its /proc entry is readable.
  using OnExit = std::function<void(pid_t process, int status)>;

  // Throws a RunError unless this process has PID 1.
  InitProcess(EventLoop& loop, OnExit on_exit);

  void signal_all(int number) override;
  // Whether any other process is left in the namespace.
  bool has_processes() const;
  // The loop calls this at each SIGCHLD.
  void reap();

 private:
  bool await_all(Time deadline) override;

  EventLoop& loop_;
  OnExit on_exit_;
  Descriptor signals_;
  EventLoop::Watch watch_;
};

}  // namespace linksmith::inline process
