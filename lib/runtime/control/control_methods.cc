#include "runtime/control/control_methods.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/machine.h"
#include "core/spelling.h"
#include "core/units.h"
#include "model/topology/rule_list.h"
#include "model/yaml_format/writers.h"
#include "report/json.h"
#include "runtime/control/control_params.h"

namespace linksmith::inline control {
namespace {

Json json_of(const LiveLinks::Outcome& outcome) {
  Json directions = Json::array();
  for (const std::uint32_t index : outcome.directions) {
    const LinkDirection direction(outcome.topology.links[index / 2], index % 2);
    directions.emplace_back(json_of(direction.name()))
        .update({{"keys", json_of_keys(direction.shaping())},
                 {"yaml", shaping_as_yaml(direction.shaping())},
                 {"removed", direction.link().is_removed},
                 {"trunk_rate_bps", json_of_trunk(direction.shaping())}});
    const auto named = outcome.named_rules.find(index);
    for (const std::string& name :
         named != outcome.named_rules.end() ? named->second : std::set<std::string>()) {
      Shaping alone;
      if (const std::size_t number = find_rule(direction.shaping(), name))
        insert_rule(alone, 0, direction.shaping(), number);
      const std::string yaml = shaping_as_yaml(alone);
      if (const std::size_t start = yaml.find('['); start != std::string::npos)
        directions.back()["rules"].push_back(
            {{"name", name}, {"yaml", yaml.substr(start + 1, yaml.size() - start - 3)}});
    }
  }
  return {{"version", json_version}, {"directions", directions}, {"warnings", outcome.warnings}};
}

std::filesystem::path directory_param(const Controls& c, const Json& params) {
  return text_param(params, "directory")
      .value_or(c.topology.source ? c.topology.source->path.parent_path() : "");
}

Json status_of(const Controls& c) {
  const Topology current = c.links.saved();
  std::vector<std::string> links;
  for (const Link& link : current.links) {
    if (links.empty() || links.back() != link.name) links.push_back(link.name);
  }
  std::vector<std::string> inputs;
  for (const InputDigest& input : current.inputs()) inputs.push_back(std::filesystem::absolute(input.path));
  return {{"version", json_version},
          {"name", c.name},
          {"inputs", inputs},
          {"file",
           c.topology.source ? Json(std::filesystem::absolute(c.topology.source->path).string()) : Json()},
          {"seed", or_null(c.topology.seed)},
          {"duration_s", to_seconds(machine_time() - c.links.began())},
          {"links", links},
          {"nodes", current.nodes()}};
}

Json add_link_or_rule(const Controls& c, const Json& params, Caller& /*caller*/) {
  const std::string name = required_param(params, "link");
  const bool is_rule = name.find('/') != std::string::npos;
  for (const std::string_view key : {"before", "between", "ports", "vlan"}) {
    if (params.contains(key) && is_rule != (key == "before"))
      throw InputError(
          fmt::format("'{}' is not for a {}", key, is_rule ? "rule; its --match can have a vlan" : "link"));
  }
  if (is_rule)
    return json_of(c.links.add(name, sides_param(params), keys_param(params), text_param(params, "before"),
                               directory_param(c, params)));
  return json_of(c.links.add_link(
      name, {list_param(params, "between"), list_param(params, "ports"), list_param(params, "vlan")},
      sides_param(params), params.contains("set") ? keys_param(params) : std::vector<LinkFlag>(),
      directory_param(c, params)));
}

Json start_capture(const Controls& c, const Json& params, Caller& caller) {
  Selection selection = c.links.select(required_names(params), sides_param(params), true);
  Descriptor pipe;
  caller.held = c.captures.start(std::move(selection), switch_param(params, "incoming"), pipe);
  caller.descriptors.push_back(std::move(pipe));
  return {{"version", json_version}};
}

Json check_capture(const Controls& /*c*/, const Json& params, Caller& caller) {
  const auto* const capture = std::any_cast<std::shared_ptr<LiveCaptures::Capture>>(&caller.held);
  if (capture == nullptr) throw InputError("this connection has no capture");
  const std::uint64_t lost = LiveCaptures::frames_lost(**capture);
  if (switch_param(params, "end")) caller.held.reset();
  return {{"version", json_version}, {"lost", lost}};
}

Json let_enter(const Controls& c, const Json& params, Caller& caller) {
  if (c.lab == nullptr)
    throw InputError(fmt::format("every node of '{}' has a port, so it has no namespaces", c.name));
  Lab::NodeHandles node_handles =
      c.lab->handles_of(required_param(params, "node"), switch_param(params, "hosts", true));
  c.entered = true;
  caller.descriptors = std::move(node_handles.namespaces);
  const bool is_machine = caller.descriptors.empty();
  if (is_machine) caller.descriptors.push_back(std::move(node_handles.shell));
  return {{"version", json_version}, {"hosts", node_handles.hosts}, {"vm", is_machine}};
}

}  // namespace

RpcMethods control_methods(const Controls& controls) {
  RpcMethods methods;
  const auto add = [&](const char* name, std::vector<std::string_view> parameters, auto run) {
    methods[name] = {std::move(parameters), [controls, run](const Json& params, Caller& caller) -> Json {
                       return run(controls, params, caller);
                     }};
  };
  add("status", {}, [](const Controls& c, const Json&, Caller&) { return status_of(c); });
  add("stats", {"link", "direction"}, [](const Controls& c, const Json& params, Caller&) {
    const std::optional<std::string> names = names_param(params);
    LiveStats stats = c.monitor.stats();
    if (names) stats.keep_only(c.links.select(*names, sides_param(params), false));
    return json_of(stats, c.name, c.topology.seed);
  });
  add("set", {"link", "direction", "set", "directory"}, [](const Controls& c, const Json& params, Caller&) {
    return json_of(c.links.set(required_names(params), sides_param(params), keys_param(params),
                               directory_param(c, params)));
  });
  add("add", {"link", "direction", "set", "before", "between", "ports", "vlan", "directory"},
      add_link_or_rule);
  add("remove", {"link", "direction"}, [](const Controls& c, const Json& params, Caller&) {
    return json_of(c.links.remove(required_names(params), sides_param(params)));
  });
  for (const char* const state : {"up", "down"}) {
    add(state, {"link", "direction"}, [state](const Controls& c, const Json& params, Caller&) {
      return json_of(
          c.links.set(required_names(params), sides_param(params), {{"--state", "state", {state}}}, {}));
    });
  }
  add("bypass", {"link", "direction", "on"}, [](const Controls& c, const Json& params, Caller&) {
    return json_of(
        c.links.set(required_names(params), sides_param(params),
                    {{"--bypassed", "bypassed", {switch_param(params, "on", true) ? "true" : "false"}}}, {}));
  });
  add("rewind", {"link", "direction"}, [](const Controls& c, const Json& params, Caller&) {
    return json_of(c.links.rewind(names_param(params), sides_param(params)));
  });
  add("reload", {},
      [](const Controls& c, const Json&, Caller&) { return json_of(c.links.reload(c.reread())); });
  add("save", {}, [](const Controls& c, const Json&, Caller&) {
    return Json{{"version", json_version}, {"topology", topology_as_yaml(c.links.saved())}};
  });
  add("stop", {}, [](const Controls& c, const Json&, Caller&) {
    c.stop_asked = true;
    return Json{{"version", json_version}};
  });
  add("capture", {"link", "direction", "incoming"}, start_capture);
  add("captured", {"end"}, check_capture);
  add("enter", {"node", "hosts"}, let_enter);
  return methods;
}

}  // namespace linksmith::inline control
