#include "model/yaml_format/filter_names.h"

#include <fmt/format.h>

#include "core/spelling.h"
#include "core/yaml/yaml_file.h"

namespace linksmith::inline yaml_format {

namespace {

// NOLINTNEXTLINE(misc-no-recursion): only `inner` goes one level down
void read_fields(const YamlEntry& map, bool is_inner, FieldMatch& match) {
  std::vector<std::string_view> names(FieldMatch::key_names(is_inner).begin(),
                                      FieldMatch::key_names(is_inner).end());
  if (!is_inner) names.emplace_back("inner");
  for (const YamlEntry& key : map.entries(names)) {
    if (key.key() == "inner") {
      match.enter_tunnel();
      read_fields(key, true, match);
      continue;
    }
    std::vector<std::string> values;
    for (const YamlEntry& item : key.items()) values.push_back(item.text());
    at_place(key.value_place(), [&] { match.add(key.key(), values, is_inner); });
  }
}

}  // namespace

Filter read_match(const YamlEntry& entry) {
  if (!entry.is_map()) return read_filter(entry);
  FieldMatch match;
  read_fields(entry, false, match);
  if (match.conditions().empty()) entry.refuse("the map is empty; to take every packet, leave 'match' out");
  return Filter::of_fields(std::move(match), entry.value_place());
}

Filter read_filter(const YamlEntry& entry) {
  return read_entry(entry,
                    [&](std::string_view text) { return Filter::expression(text, entry.value_place()); });
}

std::vector<Prefix> FilterNames::look_up(const std::string& name, bool is_network) {
  const Layout& layout = layout_ ? *layout_ : layout_.emplace(lay_out(topology_));
  std::vector<Prefix> prefixes;
  std::vector<std::string> known;
  if (is_network) {
    for (const Network& network : layout.networks) {
      for (std::size_t family = 0; family < layout.families && network.name == name; ++family) {
        for (const Prefix& each : layout.destinations(network, family))
          prefixes.push_back(network.subnets[family] ? each : Prefix::host(each.address));
      }
      known.push_back(network.name);
    }
    if (prefixes.empty()) throw InputError(no_such("link or LAN", name, known));
    return prefixes;
  }
  // As in a node's /etc/hosts, NODE-LINK is the node's address on that link.
  const bool is_node = layout.host_by_name.contains(name);
  for (const Attachment& attachment : layout.attachments) {
    const std::string& node = layout.hosts[attachment.node].name;
    if (!name.starts_with(node) ||
        name != (is_node ? node : node + '-' + layout.networks[attachment.network].name))
      continue;
    for (const std::vector<Prefix>& family : attachment.addresses) {
      for (const Prefix& each : family) prefixes.push_back(Prefix::host(each.address));
    }
  }
  if (!prefixes.empty() || is_node) return prefixes;
  throw InputError(
      fmt::format("{}. A name in a filter is one of the topology's nodes; give any other host's address",
                  no_such("node", name, topology_.nodes())));
}

void FilterNames::bind(Filter& filter, const Place& place) {
  if (!filter.has_names()) return;
  const auto lookup = [this](const std::string& name, bool is_network) { return look_up(name, is_network); };
  const auto known = bound_.find(filter.text());
  filter = known != bound_.end() ? known->second
                                 : bound_.emplace(filter.text(), filter.bound(lookup, place)).first->second;
}

void FilterNames::bind(Shaping& shaping, const Place& place) {
  const auto bind_patterns = [&](std::vector<PatternUse>& patterns) {
    for (PatternUse& use : patterns) {
      if (use.match) bind(*use.match, place);
    }
  };
  for_each_set_of_keys(shaping, [&](Conditions& keys) { bind(keys.exempt, place); });
  bind_patterns(shaping.patterns);
  for (FlowRule& rule : shaping.flows) {
    if (rule.match) bind(*rule.match, place);
    bind_patterns(rule.patterns);
  }
}

}  // namespace linksmith::inline yaml_format
