#include "model/yaml_format/node_reader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "core/decimal_value.h"
#include "core/units.h"
#include "core/yaml/command_reader.h"
#include "model/topology/names.h"
#include "model/yaml_format/machine_reader.h"

namespace linksmith::inline yaml_format {
namespace {

constexpr auto node_keys =
    std::to_array<std::string_view>({"address", "addresses", "routes", "nat", "dmz", "sysctls", "gro",
                                     "start", "ready", "directory", "alone", "via", "vm"});

void read_addresses(const YamlEntry& entry, const std::string& link, Node& node) {
  for (const YamlEntry& item : entry.items())
    node.addresses.push_back(
        {link, item.text() == "auto" ? Prefix{} : read_entry(item, parse_prefix), item.place()});
}

GivenRoute read_route(const YamlEntry& item) {
  const std::vector<YamlEntry> keys = item.entries(std::to_array<std::string_view>({"to", "via"}));
  if (keys.size() != 2) item.refuse("a route has 'to' and 'via', as in {to: server, via: router}");
  return {trimmed(find_entry(keys, "to")->text()), trimmed(find_entry(keys, "via")->text()), item.place()};
}

Readiness read_readiness(const YamlEntry& entry, const Node& node) {
  if (!entry.is_map()) return {.command = read_command(entry)};
  Readiness ready;
  for (const YamlEntry& key :
       entry.entries(std::to_array<std::string_view>({"port", "output", "command", "timeout"}))) {
    if (key.key() == "port") ready.port = read_entry(key, parse_port_number);
    if (key.key() == "output") ready.output = key.text();
    if (key.key() == "command") ready.command = read_command(key);
    if (key.key() == "timeout")
      ready.timeout = std::min<Duration>(read_entry(key, parse_duration), std::chrono::hours(24));
  }
  if (!ready.port && ready.output.empty() && ready.command.empty())
    entry.refuse("say what to wait for: a 'port', some 'output' or a 'command'");
  if (!ready.output.empty() && node.start.empty() && !node.machine)
    entry.refuse("there is no 'start' command to give output");
  return ready;
}

}  // namespace

// The name becomes a path, and must stay below /proc/sys/net: only those sysctls are per network namespace.
Sysctl read_sysctl(const YamlEntry& entry) {
  std::string name = entry.key();
  std::ranges::replace(name, '/', '.');
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '_' || c == '-';
  };
  if (!std::ranges::all_of(name, is_plain) || name.find("..") != std::string::npos || name.ends_with('.'))
    entry.refuse("this is not a sysctl's name; write one such as net.ipv4.tcp_ecn");
  if (!name.starts_with("net."))
    entry.refuse(
        "a node has only the sysctls under 'net.' to itself; this one would change the whole machine");
  std::vector<std::string> values;
  for (const YamlEntry& item : entry.items()) values.push_back(item.text());
  return {name, fmt::format("{}", fmt::join(values, " ")), entry.value_place()};
}

Node read_node(const YamlEntry& entry, const std::filesystem::path& directory) {
  Node node{checked_name(entry.key(), entry.place()), entry.place()};
  node.directory = std::filesystem::absolute(directory / ".").lexically_normal();
  const std::vector<YamlEntry> keys = entry.entries(node_keys);
  for (const YamlEntry& key : keys) {
    const std::string& name = key.key();
    if (name == "address" || name == "addresses") {
      if (!key.is_map()) read_addresses(key, "", node);
      for (const YamlEntry& on_link : key.is_map() ? key.entries() : std::vector<YamlEntry>{})
        read_addresses(on_link, on_link.key(), node);
    }
    if (name == "routes") std::ranges::transform(key.items(), std::back_inserter(node.routes), read_route);
    if (name == "sysctls")
      std::ranges::transform(key.entries(), std::back_inserter(node.sysctls), read_sysctl);
    if (name == "nat") node.nat = {trimmed(key.text()), key.value_place()};
    if (name == "dmz") {
      node.dmz = ip_address_in(trimmed(key.text()));
      if (!node.dmz || node.dmz->v6) key.refuse("give the IPv4 address of a node behind the NAT");
      if (find_entry(keys, "nat") == nullptr) key.refuse("this is for a node with 'nat'");
    }
    if (name == "gro") node.gro = read_entry(key, parse_switch);
    if (name == "alone") node.alone = read_entry(key, parse_switch);
    if (name == "start") node.start = read_command(key);
    if (name == "via") node.via = read_command(key);
    if (name == "vm") node.machine = read_machine(key, std::filesystem::absolute(directory / "."));
    if (name == "directory") node.directory /= key.text();
  }
  if (const YamlEntry* const ready = find_entry(keys, "ready")) node.ready = read_readiness(*ready, node);
  for (const YamlEntry& key : node.machine && !node.machine->has_shell ? keys : std::vector<YamlEntry>{}) {
    const bool checks = key.key() == "ready" && (node.ready->port || !node.ready->command.empty());
    if (checks || key.key() == "start" || key.key() == "sysctls" || key.key() == "nat")
      key.refuse("this is typed at the machine's shell, and 'vm' says that it has none");
  }
  return node;
}

}  // namespace linksmith::inline yaml_format
