#include "core/process/child_process.h"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "core/descriptor.h"
#include "core/error.h"
#include "core/machine.h"

namespace linksmith::inline process {

namespace {

void close_all_but(std::vector<int> kept) {
  std::ranges::sort(kept);
  int first = STDERR_FILENO + 1;
  for (const int descriptor : kept) {
    if (descriptor > first)
      close_range(static_cast<unsigned>(first), static_cast<unsigned>(descriptor - 1), 0);
    first = std::max(first, descriptor + 1);
  }
  closefrom(first);
}

std::vector<char*> pointers_to(std::vector<std::string>& arguments) {
  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  return pointers;
}

int shell_status(int raw) noexcept { return WIFEXITED(raw) ? WEXITSTATUS(raw) : 128 + WTERMSIG(raw); }

}  // namespace

std::string exit_status_text(int shell_status) {
  const char* const signal = shell_status > 128 ? sigabbrev_np(shell_status - 128) : nullptr;
  return signal != nullptr ? fmt::format("was ended by SIG{}", signal)
                           : fmt::format("ended with status {}", shell_status);
}

void execute(std::vector<std::string> arguments) {
  const std::vector<char*> pointers = pointers_to(arguments);
  execvp(pointers[0], pointers.data());
  throw RunError(fmt::format("cannot start '{}': {}", arguments[0], system_message(errno)));
}

Descriptor open_pidfd(pid_t process) {
  return Descriptor(static_cast<int>(syscall(SYS_pidfd_open, process, 0)));
}

void detach(StandardStreams streams) {
  setsid();
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  dup2(streams.input, STDIN_FILENO);
  dup2(streams.output, STDOUT_FILENO);
  dup2(streams.errors, STDERR_FILENO);
}

ChildProcess::ChildProcess(const std::function<int()>& work, std::optional<std::vector<int>> kept) {
  const pid_t parent = getpid();
  id_ = checked(fork(), "start a process");
  if (id_ != 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // The parent may have died before the prctl(). In a new PID namespace, getppid() is always 0.
  if (getppid() != parent && getppid() != 0) _exit(1);
  if (kept) close_all_but(std::move(*kept));
  // An exception must not unwind into the stack frames that were copied from the parent.
  try {
    _exit(work());
  } catch (...) {
    _exit(static_cast<int>(ExitStatus::could_not_run));
  }
}

pid_t spawn(std::vector<std::string> arguments, StandardStreams streams, bool detached) {
  const std::vector<char*> pointers = pointers_to(arguments);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (streams.input != STDIN_FILENO) posix_spawn_file_actions_adddup2(&actions, streams.input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, streams.output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, streams.errors, STDERR_FILENO);
  // DPDK's drivers open descriptors without close-on-exec.
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (detached) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
  pid_t process = 0;
  const int error = posix_spawnp(&process, pointers[0], &actions, &attributes, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) throw RunError(fmt::format("cannot start '{}': {}", arguments[0], system_message(error)));
  return process;
}

ChildProcess::~ChildProcess() {
  if (status_) return;
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

std::optional<int> ChildProcess::status() {
  int raw = 0;
  if (!status_ && checked(waitpid(id_, &raw, WNOHANG), "wait for the command") == id_) {
    status_ = shell_status(raw);
  }
  return status_;
}

bool ChildProcess::await(Duration timeout) {
  if (status()) return true;
  const Descriptor pidfd = open_pidfd(id_);
  await_readable(pidfd.get(),
                 pidfd.get() < 0 ? std::min<Duration>(timeout, std::chrono::milliseconds(5)) : timeout);
  return status().has_value();
}

bool ChildProcess::await_until(Time deadline) {
  while (!await(deadline - machine_time())) {
    if (machine_time() >= deadline) return false;
  }
  return true;
}

int ChildProcess::final_status() {
  for (int raw = 0; !status_;) {
    if (waitpid(id_, &raw, 0) == id_) status_ = shell_status(raw);
    if (!status_ && errno != EINTR) checked(-1, "wait for the command");
  }
  return *status_;
}

void ChildProcess::signal(int number) const {
  if (!status_) kill(id_, number);
}

}  // namespace linksmith::inline process
