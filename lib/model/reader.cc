#include "model/reader.h"

#include <fmt/format.h>

#include "core/decimal_value.h"
#include "core/files/file_type.h"
#include "model/completion.h"
#include "model/emulab/ltmap_reader.h"
#include "model/emulab/ns_reader.h"
#include "model/yaml_format/shaping_reader.h"
#include "model/yaml_format/yaml_reader.h"

namespace linksmith::inline model {

bool is_ns_script(const std::filesystem::path& path) {
  const std::string ending = lowered(path.extension().string());
  return ending == ".ns" || ending == ".tcl";
}

Topology read_topology(const std::filesystem::path& path) {
  constexpr std::size_t largest_file = 16 * mebibyte;
  if (std::error_code absent; std::filesystem::exists(path / "topology.yaml", absent) && !path.empty())
    throw InputError({path.string()},
                     fmt::format("it is a folder; name {}", (path / "topology.yaml").string()));
  std::string text;
  Topology topology = with_file_type_hint(path, Expected::topology, [&] {
    text = read_input(path, largest_file);
    return is_ns_script(path) ? read_ns_topology(text, path)
           : is_ltmap(text)   ? read_ltmap(text, path)
                              : read_yaml_topology(text, path);
  });
  complete(topology);
  topology.source = {path, sha256(text)};
  topology.source_text = std::make_shared<const std::string>(text);
  return topology;
}

std::vector<YamlEntry> entries_of(const std::vector<LinkFlag>& flags) {
  std::vector<YamlEntry> entries;
  entries.reserve(flags.size());
  for (const auto& [flag, key, values] : flags)
    entries.push_back(YamlEntry::of_flag(flag, key, values, key == "patterns" || key == "flows"));
  return entries;
}

Topology topology_of_flags(const std::vector<LinkFlag>& flags, const std::vector<std::string>& ports) {
  const Shaping shaping = ShapingReader({}).read(entries_of(flags), {});
  Topology topology;
  Link& link =
      topology.links.emplace_back(Link{"link", {"the command line"}, {"a", "b"}, {}, {shaping, shaping}});
  for (std::size_t side = 0; side < std::min(ports.size(), link.ports.size()); ++side)
    link.ports[side] = {ports[side], {"--port"}};
  complete(topology);
  return topology;
}

}  // namespace linksmith::inline model
