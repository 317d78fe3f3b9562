#include "topology/yaml_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <map>

#include "base/reading.h"
#include "base/units.h"
#include "topology/keys.h"
#include "topology/yaml_file.h"

namespace linksmith {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t largest_file = 16 * mebibyte;

template <class Keys>
std::vector<std::string_view> names_of(const Keys& keys, std::vector<std::string_view> others) {
  for (const auto& key : keys) others.push_back(key.name);
  return others;
}

const YamlEntry* find(const std::vector<YamlEntry>& entries, std::string_view key) {
  const auto found = std::ranges::find(entries, key, &YamlEntry::key);
  return found == entries.end() ? nullptr : &*found;
}

Place place_of_value(const YamlEntry& entry) { return {entry.place().text + ": " + entry.key()}; }

// Names end up in columns, link maps and file names.
std::string checked_name(const std::string& text, const Place& place) {
  std::string name = trimmed(text);
  if (boost::locale::conv::utf_to_utf<char>(name) != name) {
    throw InputError(place, "a name here is not UTF-8; save the file as UTF-8");
  }
  const auto is_awkward = [](unsigned char c) { return c <= ' ' || c == 0x7f || c == '/' || c == ','; };
  if (name.empty() || std::ranges::any_of(name, is_awkward)) {
    throw InputError(place,
                     fmt::format("'{}' cannot be a name: a name is one word, without '/' or ','", name));
  }
  return name;
}

class Reader {
 public:
  explicit Reader(fs::path directory) : directory_(std::move(directory)) {}

  Topology read(const YamlEntry& root) {
    // A newer file may have keys that this version does not know, so the version comes first.
    if (const std::vector<YamlEntry> all = root.entries(); const YamlEntry* version = find(all, "version")) {
      check_version(*version);
    }
    const std::vector<YamlEntry> entries = root.entries(names_of(run_keys(), {"links", "version"}));
    Topology topology;
    for (const RunKey& key : run_keys()) {
      if (const YamlEntry* entry = find(entries, key.name)) {
        const std::string text =
            key.join != nullptr && entry->is_list() ? key.join(texts_in(*entry)) : entry->text();
        at_place(place_of_value(*entry), [&] { key.read(topology, text, place_of_value(*entry)); });
      }
    }
    const YamlEntry* links = find(entries, "links");
    if (links == nullptr) root.refuse("there are no links; add 'links:' with at least one");
    for (const YamlEntry& entry : links->entries()) topology.links.push_back(read_link(entry));
    if (topology.links.empty()) links->refuse("there are none; add one such as 'wan: {between: [a, b]}'");
    check_ports_differ(topology);
    return topology;
  }

 private:
  static void check_version(const YamlEntry& entry) {
    const std::string text = entry.text();
    const std::uint64_t version = at_place(place_of_value(entry), [&] { return parse_count(text); });
    if (version == topology_format_version) return;
    entry.refuse(fmt::format("this linksmith reads version {}, not {}{}", topology_format_version, version,
                             version > topology_format_version ? "; the file needs a newer one" : ""));
  }

  static std::vector<std::string> texts_in(const YamlEntry& list) {
    std::vector<std::string> texts;
    for (const YamlEntry& item : list.items()) texts.push_back(item.text());
    return texts;
  }

  Link read_link(const YamlEntry& entry) {
    Link link{checked_name(entry.key(), entry.place()), entry.place(), {}, {}, {}};
    const std::vector<YamlEntry> entries = entry.entries(link_key_names_);
    const YamlEntry* between = find(entries, "between");
    if (between == nullptr) entry.refuse("the link needs its two nodes, such as 'between: [client, server]'");
    link.nodes = read_nodes(*between);
    if (const YamlEntry* ports = find(entries, "ports")) read_ports(*ports, link);
    read_shaping(entries, link.directions[0]);
    link.directions[1] = link.directions[0];
    for (std::size_t side = 0; side < 2; ++side) {
      if (const YamlEntry* own = find(entries, side_names[side])) {
        read_shaping(own->entries(direction_key_names_), link.directions[side]);
      }
    }
    return link;
  }

  static std::array<std::string, 2> read_nodes(const YamlEntry& entry) {
    const std::vector<YamlEntry> items = entry.items();
    if (items.size() != 2) entry.refuse("a link joins exactly two nodes, written as [client, server]");
    std::array<std::string, 2> nodes;
    for (std::size_t side = 0; side < 2; ++side)
      nodes[side] = checked_name(items[side].text(), items[side].place());
    if (nodes[0] == nodes[1]) entry.refuse(fmt::format("a link cannot join '{}' to itself", nodes[0]));
    return nodes;
  }

  static void read_ports(const YamlEntry& ports, Link& link) {
    if (!ports.is_map()) {
      ports.refuse(
          fmt::format("give each node's port, as in {{{}: eth1, {}: eth2}}", link.nodes[0], link.nodes[1]));
    }
    for (const YamlEntry& entry : ports.entries()) {
      if (entry.key() != link.nodes[0] && entry.key() != link.nodes[1]) {
        const bool split = entry.key().find('=') != std::string::npos;
        throw InputError(
            entry.place(),
            fmt::format("ports: '{}' is not a node of this link, which joins '{}' and '{}'{}", entry.key(),
                        link.nodes[0], link.nodes[1], split ? "; put quotes around a port with commas" : ""));
      }
      link.ports[entry.key() == link.nodes[0] ? 0 : 1] = {trimmed(entry.text()), entry.place()};
    }
  }

  void read_shaping(const std::vector<YamlEntry>& entries, Shaping& shaping) {
    for (const LinkKey& key : link_keys()) {
      if (const YamlEntry* entry = find(entries, key.name)) {
        const std::string text = entry->text();
        at_place(place_of_value(*entry), [&] { key.read(shaping, text); });
      }
    }
    if (const YamlEntry* patterns = find(entries, "patterns")) {
      shaping.patterns.clear();
      for (const YamlEntry& item : patterns->items()) shaping.patterns.push_back(pattern_named(item));
    }
  }

  const PatternFile& pattern_named(const YamlEntry& item) {
    const fs::path path = directory_ / item.text();
    auto found = patterns_.find(path);
    if (found == patterns_.end()) {
      found = patterns_.emplace(path, at_place(item.place(), [&] { return load_pattern(path); })).first;
    }
    return found->second;
  }

  fs::path directory_;
  std::map<fs::path, PatternFile> patterns_;
  std::vector<std::string_view> direction_key_names_ = names_of(link_keys(), {"patterns"});
  std::vector<std::string_view> link_key_names_ =
      names_of(link_keys(), {"between", "ports", "patterns", "forward", "reverse"});
};

}  // namespace

Topology read_topology(const fs::path& path) {
  const std::string text = read_input(path, largest_file);
  Topology topology = Reader(path.parent_path()).read(YamlEntry::parse(text, path));
  topology.source = {path, sha256(text)};
  return topology;
}

}  // namespace linksmith
