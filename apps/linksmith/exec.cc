// linksmith exec: runs a command in a node of a running lab.
#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "commands.h"
#include "network_client.h"
#include "report/console.h"
#include "runtime/control/node_command.h"

namespace linksmith {
namespace {

constexpr Usage exec_usage{
    "exec", "NODE [OPTIONS] [-- COMMAND...]",
    "Run a command, or your shell, in a node of a running lab. It has the node's network and host\n"
    "name, and this machine's files. It ends with the lab. In a virtual machine, it is typed at\n"
    "the guest's shell.",
    "linksmith exec client -- ping -c 3 server"};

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

  return run_in_node(connect_network(line), node, std::move(command), own_failure);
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
