// linksmith exec: runs a command in a node of a running lab.
#include <fmt/core.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <nlohmann/json.hpp>

#include "base/child_process.h"
#include "base/stop_signal.h"
#include "commands.h"
#include "console.h"
#include "lab/guest_shell.h"
#include "lab/node_entry.h"
#include "network_client.h"
#include "rpc/registry.h"

namespace linksmith {
namespace {

constexpr Usage exec_usage{
    "exec", "NODE [OPTIONS] [-- COMMAND...]",
    "Run a command, or your shell, in a node of a running lab. It has the node's network and host\n"
    "name, and this machine's files. It ends with the lab. In a virtual machine, it is typed at\n"
    "the guest's shell.",
    "linksmith exec client -- ping -c 3 server"};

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

int exec(Arguments arguments, std::vector<std::string> command) {
  CommandLine line(exec_usage);
  add_network_option(line);
  const bool lacks_dashes = command.empty() && arguments.size() > 1 && !arguments[0].starts_with('-') &&
                            !arguments[1].starts_with('-');
  if (lacks_dashes)
    line.refuse(fmt::format("put '--' before the command, as in 'linksmith exec {} -- {}'", arguments[0],
                            arguments[1]));
  if (!line.parse(arguments, 1)) return 0;
  const std::string& node = line.operand("node");

  std::vector<Descriptor> namespaces;
  std::string hosts;
  {
    RpcClient network = connect_network(line);
    const Json entrance = network.call("enter", {{"node", node}});
    if (entrance.at("vm") == true) return exec_in_guest(network.descriptors().at(0), node, command);
    hosts = entrance.at("hosts");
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
      checked(-1, fmt::format("start '{}'", command[0]));
    } catch (const std::exception& error) {
      report_error(error);
    }
    return own_failure;
  };
  ChildProcess child(become_command, std::nullopt);
  namespaces.clear();
  for (siginfo_t details{}; !child.status();) {
    // A terminal sends its signals to the command too.
    if (sigwaitinfo(&signals, &details) > 0 && details.si_signo != SIGCHLD && details.si_code != SI_KERNEL)
      child.signal(details.si_signo);
  }
  return *child.status();
}

}  // namespace

int exec_command(Arguments arguments) {
  const auto dashes = std::ranges::find(arguments, "--");
  try {
    if (dashes == arguments.end()) return exec(arguments, {});
    if (dashes + 1 == arguments.end()) throw InputError("a command must follow '--'");
    return exec({arguments.begin(), dashes}, {dashes + 1, arguments.end()});
  } catch (const std::exception& error) {
    report_error(error);
    return own_failure;
  }
}

}  // namespace linksmith
