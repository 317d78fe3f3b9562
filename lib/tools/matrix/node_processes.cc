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

std::function<int()> complaining(const Scoreboard& board, std::function<void()> work) {
  return [&board, work = std::move(work)] {
    try {
      work();
      return 0;
    } catch (const std::exception& error) {
      board.complain(error);
      return 1;
    }
  };
}

void await_all(std::deque<ChildProcess>& children) {
  for (ChildProcess& child : children) {
    if (const int status = child.final_status(); status != 0)
      throw RunError("the process that looks after a node " + how_it_ended(status));
  }
}

// Afterwards, network.descriptors() holds the node's namespaces.
void ask_way(RpcClient& network, const OrderedNode& node) {
  network.call("enter", {{"node", node.name}, {"hosts", false}});
}

// The caller must be in the lab's PID namespace, so that the nodes' PID namespaces are nested in it.
void start_supervisors(const Order& order, const Scoreboard& board, const std::filesystem::path& socket) {
  RpcClient network(socket);
  std::deque<ChildProcess> supervisors;
  for (const OrderedNode& node : order.nodes) {
    if (node.is_real()) continue;
    ask_way(network, node);
    const std::vector<Descriptor>& namespaces = network.descriptors();
    std::vector<int> kept = board.descriptors();
    kept.push_back(namespaces.at(2).get());
    checked(unshare(CLONE_NEWPID), "make a PID namespace for a node");
    supervisors.emplace_back(complaining(board,
                                         [&] {
                                           enter_node(namespaces[2].get(), node.name, node.hosts);
                                           supervise(order, node, board);
                                         }),
                             kept);
    checked(setns(namespaces[1].get(), CLONE_NEWPID), "go back to the lab's PID namespace");
  }
  await_all(supervisors);
}

void lead(const Order& order, const Scoreboard& board, const std::filesystem::path& socket) {
  while (!board.network_up.is_given(std::chrono::seconds(1))) {
  }
  RpcClient network(socket);
  std::deque<ChildProcess> children;
  // Start the remote supervisors before joining the lab: ssh must run as the user, not as the lab's root.
  for (const OrderedNode& node : order.nodes) {
    if (!node.is_real()) continue;
    ask_way(network, node);
    const auto enter_near_end = [&] {
      join_lab(network.descriptors());
      checked(setns(network.descriptors().at(2).get(), CLONE_NEWNET), "enter the node's network");
    };
    children.emplace_back(complaining(board, [&] { stand_in(order, node, board, enter_near_end); }),
                          std::nullopt);
  }
  ask_way(network, order.nodes[0]);
  join_lab(network.descriptors());
  children.emplace_back(complaining(board, [&] { start_supervisors(order, board, socket); }),
                        board.descriptors());
  await_all(children);
}

}  // namespace

int run_node_processes(const Order& order, const Scoreboard& board, const std::filesystem::path& socket) {
  return complaining(board, [&] { lead(order, board, socket); })();
}

}  // namespace linksmith::matrix
