#include "tools/matrix/node_processes.h"

#include <sched.h>

#include <deque>
#include <nlohmann/json.hpp>

#include "core/rpc/client.h"
#include "runtime/lab/node_entry.h"
#include "tools/matrix/real_node.h"
#include "tools/matrix/supervisor.h"

namespace linksmith::matrix {
namespace {

std::function<int()> reporting_failures(const Scoreboard& board, std::function<void()> work) {
  return [&board, work = std::move(work)] {
    try {
      work();
      return 0;
    } catch (const std::exception& error) {
      board.report_failure(error);
      return 1;
    }
  };
}

void await_all(std::deque<ChildProcess>& children) {
  for (ChildProcess& child : children) {
    if (const int status = child.final_status(); status != 0)
      throw RunError("the process that looks after a node " + exit_status_text(status));
  }
}

// Afterwards, network.descriptors() holds the node's namespaces.
void request_namespaces(RpcClient& network, const NodeConfig& node) {
  network.call("enter", {{"node", node.name}, {"hosts", false}});
}

// The caller must be in the lab's PID namespace, so that the nodes' PID namespaces are nested in it.
void start_supervisors(const LabConfig& config, const Scoreboard& board,
                       const std::filesystem::path& socket) {
  RpcClient network(socket);
  std::deque<ChildProcess> supervisors;
  for (const NodeConfig& node : config.nodes) {
    if (node.is_real()) continue;
    request_namespaces(network, node);
    const std::vector<Descriptor>& namespaces = network.descriptors();
    std::vector<int> kept = board.descriptors();
    kept.push_back(namespaces.at(2).get());
    checked(unshare(CLONE_NEWPID), "make a PID namespace for a node");
    supervisors.emplace_back(reporting_failures(board,
                                                [&] {
                                                  enter_node(namespaces[2].get(), node.name, node.hosts);
                                                  supervise(config, node, board);
                                                }),
                             kept);
    checked(setns(namespaces[1].get(), CLONE_NEWPID), "go back to the lab's PID namespace");
  }
  await_all(supervisors);
}

void start_nodes(const LabConfig& config, const Scoreboard& board, const std::filesystem::path& socket) {
  while (!board.network_up.has_fired(std::chrono::seconds(1))) {
  }
  RpcClient network(socket);
  std::deque<ChildProcess> children;
  // Start the remote supervisors before joining the lab: ssh must run as the user, not as the lab's root.
  for (const NodeConfig& node : config.nodes) {
    if (!node.is_real()) continue;
    request_namespaces(network, node);
    const auto enter_near_end = [&] {
      join_lab(network.descriptors());
      checked(setns(network.descriptors().at(2).get(), CLONE_NEWNET), "enter the node's network");
    };
    children.emplace_back(
        reporting_failures(board, [&] { supervise_remote(config, node, board, enter_near_end); }),
        std::nullopt);
  }
  request_namespaces(network, config.nodes[0]);
  join_lab(network.descriptors());
  children.emplace_back(reporting_failures(board, [&] { start_supervisors(config, board, socket); }),
                        board.descriptors());
  await_all(children);
}

}  // namespace

int run_node_processes(const LabConfig& config, const Scoreboard& board,
                       const std::filesystem::path& socket) {
  return reporting_failures(board, [&] { start_nodes(config, board, socket); })();
}

}  // namespace linksmith::matrix
