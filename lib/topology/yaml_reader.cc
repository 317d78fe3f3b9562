#include "topology/yaml_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>

#include "base/reading.h"
#include "base/units.h"
#include "topology/keys.h"
#include "topology/shaping_reader.h"

namespace linksmith {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t largest_file = 16 * mebibyte;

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

// What can be done only when every link has been read.
void complete(Topology& topology) {
  check_ports_differ(topology);
  for (const LinkDirection& direction : topology.directions()) {
    for (const PatternUse* const use : direction.shaping().all_patterns()) {
      for (const Action& action : use->actions) targets_of(action, direction, topology);
    }
    if (!topology.seed) topology.seed = direction.shaping().seed;
  }
  if (topology.seed) topology.use_seed(*topology.seed);
}

class Reader {
 public:
  explicit Reader(fs::path directory) : shaping_(std::move(directory)) {}

  Topology read(const YamlEntry& root) {
    // A newer file may have keys that this version does not know, so the version comes first.
    if (const std::vector<YamlEntry> all = root.entries();
        const YamlEntry* version = find_entry(all, "version")) {
      check_version(*version);
    }
    std::vector<std::string_view> names{"links", "version"};
    for (const RunKey& key : run_keys()) names.push_back(key.name);
    const std::vector<YamlEntry> entries = root.entries(names);
    Topology topology;
    for (const RunKey& key : run_keys()) {
      if (const YamlEntry* entry = find_entry(entries, key.name)) {
        const std::string text =
            key.join != nullptr && entry->is_list() ? key.join(texts_in(*entry)) : entry->text();
        at_place(entry->value_place(), [&] { key.read(topology, text, entry->value_place()); });
      }
    }
    const YamlEntry* links = find_entry(entries, "links");
    if (links == nullptr) root.refuse("there are no links; add 'links:' with at least one");
    for (const YamlEntry& entry : links->entries()) topology.links.push_back(read_link(entry));
    if (topology.links.empty()) links->refuse("there are none; add one such as 'wan: {between: [a, b]}'");
    complete(topology);
    return topology;
  }

 private:
  static void check_version(const YamlEntry& entry) {
    const std::uint64_t version = read_entry(entry, parse_count);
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
    const YamlEntry* between = find_entry(entries, "between");
    if (between == nullptr) entry.refuse("the link needs its two nodes, such as 'between: [client, server]'");
    link.nodes = read_nodes(*between);
    if (const YamlEntry* ports = find_entry(entries, "ports")) read_ports(*ports, link);
    const Shaping shared = shaping_.read(entries, {});
    for (std::size_t side = 0; side < 2; ++side) {
      const YamlEntry* const own = find_entry(entries, side_names[side]);
      if (own == nullptr) {
        link.directions[side] = shared;
        continue;
      }
      const std::vector<YamlEntry> own_entries = own->entries(direction_key_names_);
      // One netem list replaces another as a whole.
      std::vector<YamlEntry> kept;
      std::ranges::copy_if(entries, std::back_inserter(kept),
                           [](const YamlEntry& key) { return key.key() != "netem"; });
      const bool replaces = find_entry(own_entries, "netem") != nullptr && kept.size() != entries.size();
      link.directions[side] = shaping_.read(own_entries, replaces ? shaping_.read(kept, {}) : shared);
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

  ShapingReader shaping_;
  std::vector<std::string_view> direction_key_names_ = key_names_with({"patterns", "flows", "seed"});
  std::vector<std::string_view> link_key_names_ =
      key_names_with({"between", "ports", "patterns", "flows", "seed", "forward", "reverse"});
};

}  // namespace

Topology read_topology(const fs::path& path) {
  if (std::error_code absent; fs::exists(path / "topology.yaml", absent) && !path.empty())
    throw InputError({path.string()},
                     fmt::format("it is a folder; name {}", (path / "topology.yaml").string()));
  const std::string text = read_input(path, largest_file);
  Topology topology = Reader(path.parent_path()).read(YamlEntry::parse(text, path));
  topology.source = {path, sha256(text)};
  return topology;
}

Topology topology_of_flags(const std::vector<LinkFlag>& flags, const std::vector<std::string>& ports) {
  std::vector<YamlEntry> entries;
  entries.reserve(flags.size());
  for (const auto& [flag, key, values] : flags)
    entries.push_back(YamlEntry::of_flag(flag, key, values, key == "patterns" || key == "flows"));
  const Shaping shaping = ShapingReader({}).read(entries, {});
  Topology topology;
  Link& link =
      topology.links.emplace_back(Link{"link", {"the command line"}, {"a", "b"}, {}, {shaping, shaping}});
  for (std::size_t side = 0; side < std::min(ports.size(), link.ports.size()); ++side)
    link.ports[side] = {ports[side], {"--port"}};
  complete(topology);
  return topology;
}

}  // namespace linksmith
