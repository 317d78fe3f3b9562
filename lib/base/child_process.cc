#include "base/child_process.h"

#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "base/descriptor.h"
#include "base/error.h"

namespace linksmith {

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

}  // namespace

std::vector<char*> pointers_to(std::vector<std::string>& arguments) {
  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  return pointers;
}

int shell_status(int raw) noexcept { return WIFEXITED(raw) ? WEXITSTATUS(raw) : 128 + WTERMSIG(raw); }

std::string how_it_ended(int shell_status) {
  const char* const signal = shell_status > 128 ? sigabbrev_np(shell_status - 128) : nullptr;
  return signal != nullptr ? fmt::format("was ended by SIG{}", signal)
                           : fmt::format("ended with status {}", shell_status);
}

void execute(std::vector<std::string> arguments) {
  const std::vector<char*> pointers = pointers_to(arguments);
  execvp(pointers[0], pointers.data());
}

ChildProcess::ChildProcess(const std::function<int()>& work, std::optional<std::vector<int>> kept) {
  const pid_t parent = getpid();
  id_ = checked(fork(), "start a process");
  if (id_ != 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // The parent may have ended first. Seen from a new PID namespace, its id is 0.
  if (getppid() != parent && getppid() != 0) _exit(1);
  if (kept) close_all_but(std::move(*kept));
  // Nothing may unwind into the parent's frames.
  try {
    _exit(work());
  } catch (...) {
    _exit(static_cast<int>(ExitStatus::could_not_run));
  }
}

ChildProcess::ChildProcess(std::vector<std::string> arguments, int output, int errors, int input) {
  const std::vector<char*> pointers = pointers_to(arguments);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (input != STDIN_FILENO) posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
  // DPDK's drivers open descriptors without close-on-exec.
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  const int error = posix_spawnp(&id_, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw RunError(fmt::format("cannot start '{}': {}", arguments[0], system_message(error)));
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

bool ChildProcess::await(Duration patience) {
  if (status()) return true;
  const Descriptor handle(static_cast<int>(syscall(SYS_pidfd_open, id_, 0)));
  pollfd end{handle.get(), POLLIN, 0};
  poll(
      &end, 1,
      static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(std::max(patience, Duration{})).count()));
  return status().has_value();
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

}  // namespace linksmith
