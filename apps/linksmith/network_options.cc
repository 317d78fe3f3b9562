#include "network_options.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/draw.h"
#include "model/reader.h"
#include "model/topology/keys.h"
#include "model/topology/targets.h"

namespace linksmith {
using Takes = CommandLine::Takes;

std::vector<LinkFlag> link_flags_in(const CommandLine& line) {
  std::vector<LinkFlag> flags;
  const auto add = [&](const std::string& name, std::string_view key) {
    if (line.has(name)) flags.push_back({"--" + name, std::string(key), line.values(name)});
  };
  for (const effects::Descriptor& key : effects::all()) add(flag_name(key.name), key.name);
  add("netem", "netem");
  add("pattern", "patterns");
  add("flow", "flows");
  return flags;
}

void add_link_options(CommandLine& line) {
  for (const effects::Descriptor& key : effects::all()) {
    const bool is_switch = key.value_name.empty();
    line.add(flag_name(key.name), is_switch ? Takes::optional_value : Takes::one_value,
             is_switch ? "BOOL" : key.value_name, key.help);
  }
  line.option("netem", "\"ARGS\"", "a tc-netem argument list, such as \"delay 20ms 2ms loss 1%\"");
  line.add("pattern", Takes::many_values, "FILE",
           "a pattern file, or one in YAML such as \"{at: 3, per_flow: true}\"; may be repeated");
  line.add("flow", Takes::many_values, "RULE",
           "a flow rule in YAML, such as \"{match: udp, loss: 1%}\"; may be repeated");
}

void add_run_options(CommandLine& line, std::initializer_list<std::string_view> names) {
  for (const RunKey& key : run_keys()) {
    if (std::ranges::count(names, key.name) != 0) line.option(key.name, key.value_name, key.help);
  }
}

void add_result_options(CommandLine& line) {
  line.flag("json", "print the result as JSON");
  line.flag("strict", "exit with status 3 if the run is not valid");
}

Topology topology_from(const CommandLine& line) {
  const std::vector<LinkFlag> flags = link_flags_in(line);
  if (line.operands().empty()) return topology_of_flags(flags, line.values("port"));
  const std::string& path = line.operands().front();
  if (!flags.empty() || line.has("port")) {
    if (!std::filesystem::exists(path)) {
      line.refuse(
          fmt::format("unexpected argument '{}'; a value with a space in it needs quotes, and a command "
                      "needs '--' before it",
                      path));
    }
    line.refuse(fmt::format("{} describes a link of its own; with a topology file, set it in {}",
                            line.has("port") ? "--port" : flags.front().flag, path));
  }
  return read_topology(path);
}

void apply_run_options(const CommandLine& line, Topology& topology, std::optional<std::uint64_t> seed) {
  for (const RunKey& key : run_keys()) {
    const Place place = CommandLine::place_of(key.name);
    if (line.has(key.name)) at_place(place, [&] { key.read(topology, line.required(key.name), place); });
  }
  if (line.has("seed")) {
    for (Link& link : topology.links) link.directions[0].seed = link.directions[1].seed = std::nullopt;
  }
  if (line.has("seed") || !topology.seed)
    topology.use_seed(topology.seed.value_or(seed.value_or(fresh_seed())));
}

std::uint32_t chosen_direction(const CommandLine& line, const Topology& topology) {
  if (topology.links.empty()) line.refuse("the topology has no link");
  const Link& first = topology.links.front();
  if (!line.has("link") && topology.links.size() > 1) {
    line.refuse(fmt::format("the topology has {} links; choose one, as in --link {} (forward is from {})",
                            topology.links.size(), first.id(), first.nodes[0]));
  }
  const std::string name = line.has("link") ? line.required("link") : first.id();
  const Action::Sides side = line.has("reverse") ? Action::Sides::reverse : Action::Sides::forward;
  const Place place = CommandLine::place_of("link");
  const std::vector<std::uint32_t> found =
      at_place(place, [&] { return Targets(topology).select_directions(name, side, "this"); });
  if (found.size() == 1) return found.front();
  if (!topology.links[found[0] / 2].in_lan)
    throw InputError(place, fmt::format("'{}' names {} links; choose one", name, found.size()));
  throw InputError(place, fmt::format("'{}' is a LAN; choose one member's leg, as in --link {}", name,
                                      topology.links[found[0] / 2].id()));
}

ExitStatus status_of(const RunResult& result, const CommandLine& line) {
  return result.lost_output || (!result.valid && line.has("strict")) ? ExitStatus::could_not_run
                                                                     : ExitStatus::success;
}

}  // namespace linksmith
