#include "user_command.h"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <set>
#include <thread>

#include "base/machine.h"
#include "base/stop_signal.h"

namespace linksmith {
namespace {

using namespace std::chrono_literals;

constexpr Duration grace = 2s;
constexpr Duration check_interval = 10ms;

// Processes whose parents end come to linksmith, where children() finds them.
std::vector<std::string> adopting_orphans(Arguments words) {
  checked(prctl(PR_SET_CHILD_SUBREAPER, 1), "look after the command's processes");
  return {words.begin(), words.end()};
}

std::vector<pid_t> children(const std::vector<pid_t>& spared) {
  std::ifstream list(fmt::format("/proc/self/task/{}/children", getpid()));
  std::vector<pid_t> all(std::istream_iterator<pid_t>(list), {});
  for (const pid_t id : spared) std::erase(all, id);
  return all;
}

}  // namespace

UserCommand::UserCommand(Arguments words, int output, std::vector<pid_t> spared)
    : process_(adopting_orphans(words), output), spared_(std::move(spared)) {}

int UserCommand::finish() {
  // A terminal has sent its Ctrl-C to the command too, and a second one could cut its clean-up short.
  if (!stop_came_from_terminal()) process_.signal(stop_signal() != 0 ? stop_signal() : SIGTERM);
  for (const Time end = machine_time() + grace; !ended(); std::this_thread::sleep_for(check_interval)) {
    if (machine_time() > end) process_.signal(SIGKILL);
  }
  std::set<pid_t> asked;
  const Time end = machine_time() + grace;
  for (std::vector<pid_t> left; !(left = children(spared_)).empty() && machine_time() < end + grace;) {
    for (const pid_t id : left) {
      if (machine_time() > end) kill(id, SIGKILL);
      if (asked.insert(id).second) kill(id, SIGTERM);
    }
    std::this_thread::sleep_for(check_interval);
    for (const pid_t id : left) waitpid(id, nullptr, WNOHANG);
  }
  return process_.status().value_or(0);
}

}  // namespace linksmith
