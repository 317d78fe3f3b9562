#include "tools/matrix/standalone_cell.h"

#include <algorithm>

#include "tools/matrix/lab_config_builder.h"

namespace linksmith::matrix {

CommandWords make_standalone(const Plan& plan, const HostPlan& host, const LabConfig& config,
                             Topology& topology) {
  const auto needs_work_folder = [&](const ProgramConfig& program) {
    return std::ranges::any_of(
        program.words, [&](const std::string& word) { return word.find(config.work) != std::string::npos; });
  };
  if (plan.shape != Shape::pairwise || !host.is_local || !config.prepare.empty() ||
      std::ranges::any_of(config.nodes, &NodeConfig::is_real) ||
      std::ranges::any_of(config.programs, needs_work_folder))
    return {};
  const auto command_of = [&](std::size_t program, CommandWords words) {
    words.insert(words.end(), {"env", "-C", directory_on(host, plan), "LINKSMITH_RECORDS=/dev/null",
                               "LINKSMITH_SEED=" + config.environment.at("LINKSMITH_SEED")});
    for (const auto& [name, value] : host.setting.environment)
      words.push_back(std::string(name).append("=").append(value));
    words.insert(words.end(), config.programs[program].words.begin(), config.programs[program].words.end());
    return words;
  };
  const PairConfig& flow = config.flows[0];
  if (flow.server_program != PairConfig::no_index) {
    Node& server = *std::ranges::find(topology.node_settings, config.nodes[flow.server].name, &Node::name);
    server.start = command_of(flow.server_program, {});
    server.directory = directory_on(host, plan);
    Readiness& ready = server.ready.emplace(plan.ready.value_or(Readiness{}));
    if (config.ready_port != 0) ready.port = config.ready_port;
    if (!ready.port && ready.output.empty())
      ready.command = {"grep", "-qsE", "^(TCP|UDP)6?: inuse [1-9]", "/proc/net/sockstat",
                       "/proc/net/sockstat6"};
  }
  return command_of(flow.client_program, {"linksmith", "exec", config.nodes[flow.client].name, "--"});
}

}  // namespace linksmith::matrix
