#include "tools/matrix/handover.h"

#include <algorithm>

#include "tools/matrix/order_writer.h"

namespace linksmith::matrix {

CommandWords hand_over(const Plan& plan, const HostPlan& host, const Order& order, Topology& topology) {
  const auto needs_work_folder = [&](const OrderedProgram& program) {
    return std::ranges::any_of(
        program.words, [&](const std::string& word) { return word.find(order.work) != std::string::npos; });
  };
  if (plan.shape != Shape::pairwise || !host.is_local || !order.prepare.empty() ||
      std::ranges::any_of(order.nodes, &OrderedNode::is_real) ||
      std::ranges::any_of(order.programs, needs_work_folder))
    return {};
  const auto command_of = [&](std::size_t program, CommandWords words) {
    words.insert(words.end(), {"env", "-C", directory_on(host, plan), "LINKSMITH_RECORDS=/dev/null",
                               "LINKSMITH_SEED=" + order.environment.at("LINKSMITH_SEED")});
    for (const auto& [name, value] : host.setting.environment)
      words.push_back(std::string(name).append("=").append(value));
    words.insert(words.end(), order.programs[program].words.begin(), order.programs[program].words.end());
    return words;
  };
  const OrderedFlow& flow = order.flows[0];
  if (flow.server_program != OrderedFlow::nobody) {
    Node& server = *std::ranges::find(topology.described, order.nodes[flow.server].name, &Node::name);
    server.start = command_of(flow.server_program, {});
    server.directory = directory_on(host, plan);
    Readiness& ready = server.ready.emplace(plan.ready.value_or(Readiness{}));
    if (order.ready_port != 0) ready.port = order.ready_port;
    if (!ready.port && ready.output.empty())
      ready.command = {"grep", "-qsE", "^(TCP|UDP)6?: inuse [1-9]", "/proc/net/sockstat",
                       "/proc/net/sockstat6"};
  }
  return command_of(flow.client_program, {"linksmith", "exec", order.nodes[flow.client].name, "--"});
}

}  // namespace linksmith::matrix
