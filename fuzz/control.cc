// Control messages: JSON-RPC, a method's parameters, and the change to the topology that they ask for.
#include <nlohmann/json.hpp>

#include "core/rpc/protocol.h"
#include "model/topology_revision.h"
#include "model/yaml_format/writers.h"
#include "runtime/control/control_params.h"
#include "target.h"

namespace linksmith {
namespace {

Topology running_topology() {
  Topology topology =
      read_topology(MemoryFile("links: {wan: {between: [a, b], rate: 1Mbit, patterns: {at: 3}}}\n"
                               "lans: {lan: {members: [b, c, d], delay: 1ms}}")
                        .path());
  topology.use_seed(7);
  return topology;
}

// All that the running network's method does before a worker hears of it.
Json set(const Json& params, Caller& /*caller*/) {
  static const Topology running = running_topology();
  switch_param(params, "end");
  return topology_as_yaml(
      revise_by_flags(running, required_param(params, "link"), sides_param(params), keys_param(params), ".")
          .topology);
}

}  // namespace

void try_input(const std::string& input) {
  static const RpcMethods methods{{"set", {{"link", "direction", "set", "end"}, set}}};
  Caller caller;
  const std::string answer = answer_rpc(input, methods, caller);
  if (answer.empty()) return;
  promise(answer.find('\n') + 1 == answer.size(), "an answer is one line");
  const Json parsed = Json::parse(answer);
  for (const Json& one : parsed.is_array() ? parsed : Json::array({parsed})) {
    promise(one.contains("result") != one.contains("error"), "an answer is a result or an error");
    promise(!one.contains("error") || one["error"]["code"] != rpc_could_not_run, answer);
  }
}

}  // namespace linksmith
