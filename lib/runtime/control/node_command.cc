#include "runtime/control/node_command.h"

#include <fmt/format.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "core/process/child_process.h"
#include "core/rpc/registry.h"
#include "core/stop_signal.h"
#include "report/console.h"
#include "runtime/lab/guest_shell.h"
#include "runtime/lab/node_entry.h"

namespace linksmith::inline control {
namespace {

sigset_t passed_on_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2})
    sigaddset(&signals, number);
  return signals;
}

int exec_in_guest(const Descriptor& port, const std::string& node, const std::vector<std::string>& command) {
  if (command.empty())
    throw InputError(
        fmt::format("'{}' is a virtual machine, where a command gets no input; give one after '--'", node));
  catch_stop_signals();
  return at_place({node}, [&] {
    return GuestShell(port.get(), std::chrono::minutes(1))
        .run(shell_words(command), [](std::string_view text) {
          fmt::print("{}", text);
          static_cast<void>(std::fflush(stdout));
        });
  });
}

}  // namespace

int run_in_node(RpcClient client, const std::string& node, std::vector<std::string> command,
                int failure_status) {
  std::vector<Descriptor> namespaces;
  std::string hosts;
  {
    RpcClient network = std::move(client);
    const Json node_handles = network.call("enter", {{"node", node}});
    if (node_handles.at("vm") == true) return exec_in_guest(network.descriptors().at(0), node, command);
    hosts = node_handles.at("hosts");
    namespaces = std::move(network.descriptors());
    setenv(socket_variable, network.path().c_str(), 1);
  }
  if (const char* const shell = std::getenv("SHELL"); command.empty())
    command = {shell != nullptr ? shell : "sh"};
  join_lab(namespaces);
  const sigset_t signals = passed_on_signals();
  sigset_t mask_before;
  sigprocmask(SIG_BLOCK, &signals, &mask_before);
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  const auto become_command = [&] {
    try {
      enter_node(namespaces.at(2).get(), node, hosts);
      sigprocmask(SIG_SETMASK, &mask_before, nullptr);
      execute(command);
    } catch (const std::exception& error) {
      report_error(error);
    }
    return failure_status;
  };
  ChildProcess child(become_command, std::nullopt);
  namespaces.clear();
  for (siginfo_t details{}; !child.status();) {
    // Do not forward terminal signals (SI_KERNEL), which reach the command directly.
    if (sigwaitinfo(&signals, &details) > 0 && details.si_signo != SIGCHLD && details.si_code != SI_KERNEL)
      child.signal(details.si_signo);
  }
  return *child.status();
}

}  // namespace linksmith::inline control
