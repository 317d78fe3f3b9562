#include "network_options.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/draw.h"
#include "topology/keys.h"
#include "topology/yaml_reader.h"

namespace linksmith {
namespace {

using Takes = CommandLine::Takes;

std::string flag_name(std::string_view key) {
  std::string name(key);
  std::ranges::replace(name, '_', '-');
  return name;
}

Topology topology_of_flags(const CommandLine& line) {
  Shaping shaping;
  for (const LinkKey& key : link_keys()) {
    const std::string name = flag_name(key.name);
    if (line.has(name))
      at_place(CommandLine::place_of(name), [&] { key.read(shaping, line.required(name)); });
  }
  for (const std::string& path : line.values("pattern")) shaping.patterns.push_back(load_pattern(path));
  Link link{"link", {"the command line"}, {"a", "b"}, {}, {shaping, shaping}};
  const std::vector<std::string>& ports = line.values("port");
  for (std::size_t side = 0; side < std::min(ports.size(), link.ports.size()); ++side) {
    link.ports[side] = {ports[side], CommandLine::place_of("port")};
  }
  Topology topology;
  topology.links.push_back(std::move(link));
  check_ports_differ(topology);
  return topology;
}

}  // namespace

void add_link_options(CommandLine& line) {
  for (const LinkKey& key : link_keys()) {
    const bool is_switch = key.value_name.empty();
    line.add(flag_name(key.name), is_switch ? Takes::optional_value : Takes::one_value,
             is_switch ? "BOOL" : key.value_name, key.help);
  }
  line.add("pattern", Takes::many_values, "FILE", "a loss pattern; may be repeated");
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
  if (line.operands().empty()) return topology_of_flags(line);
  const std::string& path = line.operands().front();
  std::vector<std::string> link_flags{"port", "pattern"};
  for (const LinkKey& key : link_keys()) link_flags.push_back(flag_name(key.name));
  for (const std::string& name : link_flags) {
    if (!line.has(name)) continue;
    if (!std::filesystem::exists(path)) {
      line.refuse(
          fmt::format("unexpected argument '{}'; a value with a space in it needs quotes, and a command "
                      "needs '--' before it",
                      path));
    }
    line.refuse(
        fmt::format("--{} describes a link of its own; with a topology file, set it in {}", name, path));
  }
  return read_topology(path);
}

void apply_run_options(const CommandLine& line, Topology& topology) {
  for (const RunKey& key : run_keys()) {
    const Place place = CommandLine::place_of(key.name);
    if (line.has(key.name)) at_place(place, [&] { key.read(topology, line.required(key.name), place); });
  }
  if (!topology.seed) topology.seed = fresh_seed();
}

ExitStatus status_of(const RunResult& result, const CommandLine& line) {
  return !result.valid && line.has("strict") ? ExitStatus::could_not_run : ExitStatus::success;
}

}  // namespace linksmith
