#include "model/yaml_format/yaml_reader.h"

#include <fmt/format.h>

#include "core/spelling.h"
#include "core/units.h"
#include "model/topology/keys.h"
#include "model/yaml_format/link_reader.h"
#include "model/yaml_format/node_reader.h"
#include "model/yaml_format/schedule_reader.h"

namespace linksmith::inline yaml_format {
namespace {

void read_run_key(const RunKey& key, const YamlEntry& entry, Topology& topology) {
  std::vector<std::string> texts;
  for (const YamlEntry& item : key.join != nullptr && entry.is_list() ? entry.items() : std::vector{entry})
    texts.push_back(item.text());
  const std::string text = key.join != nullptr && entry.is_list() ? key.join(texts) : texts.front();
  at_place(entry.value_place(), [&] { key.read(topology, text, entry.value_place()); });
}

}  // namespace

Topology read_yaml_topology(const std::string& text, const std::filesystem::path& path) {
  const YamlEntry root = YamlEntry::parse(text, path);
  check_format_version(root, topology_format_version);
  std::vector<std::string_view> names{"links",   "lans",    "trunks", "nodes",   "events",
                                      "traffic", "routing", "ipv6",   "version", "unsupported"};
  for (const RunKey& key : run_keys()) names.push_back(key.name);
  const std::vector<YamlEntry> entries = root.entries(names);
  const auto under = [&](std::string_view key) {
    const YamlEntry* const entry = find_entry(entries, key);
    return entry == nullptr ? std::vector<YamlEntry>{} : entry->entries();
  };

  Topology topology;
  for (const RunKey& key : run_keys()) {
    if (const YamlEntry* const entry = find_entry(entries, key.name)) read_run_key(key, *entry, topology);
  }
  if (const YamlEntry* const ipv6 = find_entry(entries, "ipv6"))
    topology.ipv6 = read_entry(*ipv6, parse_switch);
  if (const YamlEntry* const routing = find_entry(entries, "routing"))
    topology.routing =
        read_entry(*routing, [](std::string_view word) { return choose<Routing>(word, routing_names); });
  if (const YamlEntry* const unsupported = find_entry(entries, "unsupported")) {
    for (const YamlEntry& item : unsupported->items()) topology.unsupported_features.push_back(item.text());
  }
  ShapingReader shaping(path.parent_path(), find_entry(entries, "version") != nullptr);
  const std::vector<YamlEntry> links = under("links");
  if (!links.empty()) check_link_count(links.size(), links.back().place());
  for (const YamlEntry& entry : links) read_link(entry, shaping, topology);
  for (const YamlEntry& entry : under("lans")) read_lan(entry, shaping, topology);
  for (const YamlEntry& entry : under("trunks")) read_trunk(entry, shaping, topology);
  const std::vector<YamlEntry> nodes = under("nodes");
  if (!nodes.empty()) check_node_count(nodes.size(), nodes.back().place());
  for (const YamlEntry& entry : nodes) topology.node_settings.push_back(read_node(entry, path.parent_path()));
  for (const YamlEntry& entry : under("traffic")) topology.traffic.push_back(read_traffic_source(entry));
  if (const YamlEntry* const events = find_entry(entries, "events"); events != nullptr && !events->is_empty())
    read_events(*events, shaping.files(), topology);
  if (!topology.nodes().empty()) return topology;
  if (const YamlEntry* const empty = find_entry(entries, "links"))
    empty->refuse("there are none; add one such as 'wan: {between: [a, b]}'");
  root.refuse("there are no links; add 'links:' or 'lans:' with at least one");
}

}  // namespace linksmith::inline yaml_format
