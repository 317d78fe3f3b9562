#include "core/process/init_process.h"

#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

namespace linksmith::inline process {
namespace {

// To kill(), this means every process that the caller can see, so it is safe only for PID 1.
constexpr pid_t whole_namespace = -1;

}  // namespace

InitProcess::InitProcess(EventLoop& loop, OnExit on_exit) : loop_(loop), on_exit_(std::move(on_exit)) {
  if (getpid() != 1) throw RunError("the process needs a PID namespace of its own");
  sigset_t exits;
  sigemptyset(&exits);
  sigaddset(&exits, SIGCHLD);
  sigprocmask(SIG_BLOCK, &exits, nullptr);
  signals_ = Descriptor(checked(signalfd(-1, &exits, SFD_NONBLOCK | SFD_CLOEXEC), "watch the programs"));
  watch_ = loop.on_readable(signals_.get(), [this] { reap(); });
}

void InitProcess::signal_all(int number) { kill(whole_namespace, number); }

bool InitProcess::has_processes() const { return kill(whole_namespace, 0) == 0; }

void InitProcess::reap() {
  for (signalfd_siginfo signal{}; read(signals_.get(), &signal, sizeof signal) > 0;) {
  }
  // Bounded, so that a fork bomb cannot keep the loop from its other work.
  for (int count = 0; count < 10'000; ++count) {
    siginfo_t exit{};
    if (waitid(P_ALL, 0, &exit, WEXITED | WNOHANG | WNOWAIT) != 0 || exit.si_pid == 0) return;
    on_exit_(exit.si_pid, exit.si_code == CLD_EXITED ? exit.si_status : 128 + exit.si_status);
    waitpid(exit.si_pid, nullptr, 0);
  }
  kill(getpid(), SIGCHLD);  // so that the loop calls reap() again
}

// Polls, because a process that joined with setns() has its parent outside and sends no SIGCHLD here.
bool InitProcess::await_all(Time deadline) {
  const EventLoop::Watch recheck = loop_.every(std::chrono::milliseconds(2), [] {});
  return loop_.run_until([this] { return !has_processes(); }, deadline);
}

}  // namespace linksmith::inline process
