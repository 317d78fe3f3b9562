#include "topology/writers.h"

#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include <boost/algorithm/string/replace.hpp>

#include "base/units.h"
#include "topology/keys.h"
#include "topology/shaping_writer.h"

namespace linksmith {
namespace {

void emit_link(YAML::Emitter& out, const Link& link, const std::filesystem::path& home) {
  out << YAML::Key << link.name << YAML::Value << YAML::BeginMap;
  out << YAML::Key << "between" << YAML::Value << YAML::Flow
      << std::vector(link.nodes.begin(), link.nodes.end());
  if (link.ports[0] || link.ports[1]) {
    out << YAML::Key << "ports" << YAML::Value << YAML::Flow << YAML::BeginMap;
    for (std::size_t side = 0; side < 2; ++side) {
      if (const auto& port = link.ports[side]) {
        out << YAML::Key << link.nodes[side] << YAML::Value << YAML::DoubleQuoted << port->value;
      }
    }
    out << YAML::EndMap;
  }
  for (std::size_t side = 0; side < 2; ++side) {
    out << YAML::Key << std::string(side_names[side]) << YAML::Value;
    emit_shaping(out, link.directions[side], home);
  }
  out << YAML::EndMap;
}

std::string dot_string(std::string text) {
  for (const std::string special : {"\\", "\""}) boost::replace_all(text, special, '\\' + special);
  boost::replace_all(text, "&", "&amp;");
  boost::replace_all(text, "\n", "\\n");
  return '"' + text + '"';
}

}  // namespace

std::string topology_as_yaml(const Topology& topology) { return topology_as_yaml_in(topology, {}); }

std::string shaping_as_yaml(const Shaping& shaping) {
  YAML::Emitter out;
  out << YAML::Flow;
  emit_shaping(out, shaping, {});
  return out.c_str();
}

std::string topology_as_yaml_in(const Topology& topology, const std::filesystem::path& home) {
  YAML::Emitter out;
  out << YAML::BeginMap << YAML::Key << "version" << YAML::Value << topology_format_version;
  for (const RunKey& key : run_keys()) {
    if (const std::string text = key.write(topology); !text.empty())
      out << YAML::Key << std::string(key.name) << YAML::Value << text;
  }
  out << YAML::Key << "links" << YAML::Value << YAML::BeginMap;
  for (const Link& link : topology.links) emit_link(out, link, home);
  out << YAML::EndMap << YAML::EndMap;
  return std::string(out.c_str()) + '\n';
}

std::string topology_as_ltmap(const Topology& topology) {
  std::string text;
  for (const std::string& node : topology.nodes()) text += fmt::format("h {}\n", node);
  for (const LinkDirection& direction : topology.directions()) {
    const DirectionName name = direction.name();
    const Shaping& shaping = direction.shaping();
    const Aqm::Kind aqm = shaping.aqm.kind;
    text += fmt::format("l {} {} {} {:.4f} {:.6f} {} {}\n", name.from, name.to,
                        shaping.nominal_rate().bits_per_second, to_seconds(shaping.delay),
                        shaping.loss.mean(), name.link,
                        aqm == Aqm::Kind::red          ? "red"
                        : aqm == Aqm::Kind::gentle_red ? "gred"
                                                       : "droptail");
  }
  return text + "r none\n";
}

std::string topology_as_dot(const Topology& topology) {
  std::string text = "digraph topology {\n";
  for (const LinkDirection& direction : topology.directions()) {
    const DirectionName name = direction.name();
    std::string label = name.link;
    for (const LinkKey& key : link_keys()) {
      const std::string value = key.text_if_set(direction.shaping());
      if (!value.empty()) label += fmt::format("\n{} {}", key.name, value);
    }
    text += fmt::format("  {} -> {} [label={}];\n", dot_string(name.from), dot_string(name.to),
                        dot_string(label));
  }
  return text + "}\n";
}

}  // namespace linksmith
