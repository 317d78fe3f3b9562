#include "core/process/user_command.h"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <thread>

#include "core/draw.h"
#include "core/process/watchdog.h"
#include "core/stop_signal.h"

namespace linksmith::inline process {
namespace {

using namespace std::chrono_literals;

constexpr Duration command_grace = 2s;

// Kills the processes that have `mark` in their environment, and returns whether there were any.
bool kill_marked(const std::string& mark) {
  bool any = false;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator("/proc")) {
    const auto process = static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
    std::ifstream environment(entry.path() / "environ");
    for (std::string variable; process > 0 && std::getline(environment, variable, '\0');) {
      if (variable == mark && kill(process, SIGKILL) == 0) any = true;
    }
  }
  return any;
}

// Several rounds are needed: a process may fork meanwhile, and one that is inside exec() shows no
// environment.
void kill_all_marked(const std::string& mark) {
  for (int round = 0, quiet_rounds = 0; round < 100 && quiet_rounds < 10; ++round) {
    quiet_rounds = kill_marked(mark) ? 0 : quiet_rounds + 1;
    std::this_thread::sleep_for(10ms);
  }
}

std::set<pid_t> children_but(std::initializer_list<pid_t> spared) {
  std::ifstream list(fmt::format("/proc/self/task/{}/children", getpid()));
  std::set<pid_t> all(std::istream_iterator<pid_t>(list), {});
  for (const pid_t id : spared) all.erase(id);
  return all;
}

}  // namespace

UserCommand::UserCommand() {
  // Each run has a variable of its own, since one may run under another.
  const std::string variable = fmt::format("LINKSMITH_RUN_{:08X}{:08X}", fresh_seed(), fresh_seed());
  PipeEnds ends;
  lifeline_ = std::move(ends.writing);
  const auto watch = [&]() -> int {
    setsid();
    become_watchdog(ends.reading.get(), [&] { kill_all_marked(variable + "=1"); });
  };
  watchdog_.emplace(watch, std::nullopt);
  setenv(variable.c_str(), "1", 1);
}

void UserCommand::start(std::vector<std::string> words, int output, pid_t spared) {
  checked(prctl(PR_SET_CHILD_SUBREAPER, 1), "look after the command's processes");
  spared_ = spared;
  process_.emplace(std::move(words), StandardStreams{.output = output});
}

int UserCommand::finish() {
  // A terminal has sent its Ctrl-C to the command too, and a second one could cut its clean-up short.
  if (!stop_came_from_terminal()) process_->signal(stop_signal() != 0 ? stop_signal() : SIGTERM);
  if (!process_->await_until(machine_time() + command_grace)) process_->signal(SIGKILL);
  const int status = process_->final_status();
  terminate(command_grace);
  return status;
}

// Only direct children are listed. When a child exits, its children are reparented to this process.
void UserCommand::signal_all(int number) {
  if (std::exchange(signal_, number) != number) signalled_.clear();
  for (const pid_t id : children_but({spared_, watchdog_->id()})) {
    if (signalled_.insert(id).second) kill(id, number);
  }
}

bool UserCommand::await_all(Time deadline) {
  for (std::set<pid_t> left; !(left = children_but({spared_, watchdog_->id()})).empty();) {
    if (machine_time() > deadline) return false;
    signal_all(signal_);
    std::this_thread::sleep_for(10ms);
    for (const pid_t id : left) waitpid(id, nullptr, WNOHANG);
  }
  return true;
}

}  // namespace linksmith::inline process
