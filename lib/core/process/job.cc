#include "core/process/job.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <cerrno>
#include <csignal>
#include <cstdio>

#include "core/decimal_value.h"
#include "core/error.h"
#include "core/machine.h"
#include "core/process/watchdog.h"

namespace linksmith::inline process {
namespace {

// The watchdog stays in the job's process group, which keeps the group's id from being reused. It is a
// grandchild, so that the job does not find it among its own children.
void start_group_watchdog(int lifeline, const std::filesystem::path& folder) {
  if (const pid_t between = checked(fork(), "start a process"); between != 0) {
    waitpid(between, nullptr, 0);
    return;
  }
  // Blocked before the fork, so that a signal to the group cannot end the watchdog as it starts.
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, nullptr);
  if (fork() != 0) _exit(0);
  become_watchdog(lifeline, [&] {
    // Leave the group before killing it, so as to remove the folder once no process can write to it.
    const pid_t group = getpgrp();
    setpgid(0, 0);
    kill(-group, SIGKILL);
    if (std::error_code ignored; !folder.empty()) remove_all(folder, ignored);
  });
}

}  // namespace

Job::Job(EventLoop& loop, const std::function<int()>& work, const Environment& environment, bool in_lines,
         const std::filesystem::path& folder)
    : loop_(loop) {
  const Descriptor output = output_pipe_.take_writing_end();
  const Descriptor errors = errors_pipe_.take_writing_end();
  PipeEnds lifeline;
  lifeline_ = std::move(lifeline.writing);
  const auto in_child = [&] {
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE})
      static_cast<void>(std::signal(number, SIG_DFL));
    detach({open("/dev/null", O_RDONLY | O_CLOEXEC), (in_lines ? output : errors).get(), errors.get()});
    try {
      start_group_watchdog(lifeline.reading.get(), folder);
      for (const auto& [name, value] : environment) setenv(name.c_str(), value.c_str(), 1);
      return work();
    } catch (const std::exception& error) {
      fmt::print(stderr, "{}\n", error.what());
      return static_cast<int>(ExitStatus::could_not_run);
    }
  };
  process_.emplace(in_child, std::vector{output.get(), errors.get(), lifeline.reading.get()});
  pidfd_ = open_pidfd(id());
  const auto check = [this] { check_for_exit(); };
  exit_watch_ = pidfd_.get() < 0 ? loop.every(std::chrono::milliseconds(5), check)
                                 : loop.on_readable(pidfd_.get(), check);
}

Job::~Job() { signal_all(SIGKILL); }

std::function<int()> Job::program(std::vector<std::string> words) {
  return [words = std::move(words)] {
    try {
      execute(words);
    } catch (const RunError& error) {
      fmt::print(stderr, "{}\n", error.what());
    }
    return 127;
  };
}

// Drains the pipes first, so that the output is complete once status() has a value.
void Job::check_for_exit() {
  const std::optional<int> status = process_->status();
  if (!status) return;
  exit_watch_.reset();
  pidfd_ = {};
  output_pipe_.drain();
  errors_pipe_.drain();
  if (!open_line_.empty()) take_output("\n");
  status_ = status;
  lifetime_ = machine_time() - began_;
}

void Job::take_errors(std::string_view text) {
  constexpr std::size_t kept_errors = 2000;
  errors_ += text;
  errors_.erase(0, errors_.size() - std::min(errors_.size(), kept_errors));
}

void Job::take_output(std::string_view text) {
  constexpr std::uint64_t most_output = 64 * mebibyte;
  printed_ += text.size();
  if (printed_ > most_output) {
    errors_ = "it printed over 64 MiB";
    open_line_.clear();
    return signal_all(SIGKILL);
  }
  for (std::size_t end = 0; (end = text.find('\n')) != std::string::npos; text.remove_prefix(end + 1))
    lines_.push_back({machine_time() - began_, std::exchange(open_line_, {}).append(text.substr(0, end))});
  open_line_ += text;
}

bool Job::await_all(Time deadline) {
  return loop_.run_until([this] { return status_.has_value(); }, deadline);
}

void Job::signal_all(int number) {
  if (kill(-id(), number) != 0) process_->signal(number);
}

std::string error_suffix(const std::string& said) {
  constexpr std::size_t most = 400;
  std::string text = trimmed(said);
  if (text.size() > most) {
    text.erase(0, text.size() - most);
    text.replace(0, std::min(text.find('\n'), text.find(' ')) + 1, "... ");
  }
  boost::replace_all(text, "\n", "; ");
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
  return text.empty() ? "" : " (" + text + ')';
}

}  // namespace linksmith::inline process
