#include "topology/writers.h"

#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include <boost/algorithm/string/replace.hpp>

#include "base/units.h"
#include "topology/keys.h"

namespace linksmith {
namespace {

template <class Keys, class Holder>
void emit_keys(YAML::Emitter& out, const Keys& keys, const Holder& holder) {
  for (const auto& key : keys) {
    const std::string text = key.write(holder);
    if (!text.empty()) out << YAML::Key << std::string(key.name) << YAML::Value << text;
  }
}

void emit_shaping(YAML::Emitter& out, const Shaping& shaping) {
  out << YAML::Flow << YAML::BeginMap;
  emit_keys(out, link_keys(), shaping);
  if (!shaping.patterns.empty()) {
    out << YAML::Key << "patterns" << YAML::Value << YAML::BeginSeq;
    for (const PatternFile& file : shaping.patterns)
      out << std::filesystem::absolute(file.source.path).string();
    out << YAML::EndSeq;
  }
  out << YAML::EndMap;
}

void emit_link(YAML::Emitter& out, const Link& link) {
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
    emit_shaping(out, link.directions[side]);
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

std::string topology_as_yaml(const Topology& topology) {
  YAML::Emitter out;
  out << YAML::BeginMap << YAML::Key << "version" << YAML::Value << topology_format_version;
  emit_keys(out, run_keys(), topology);
  out << YAML::Key << "links" << YAML::Value << YAML::BeginMap;
  for (const Link& link : topology.links) emit_link(out, link);
  out << YAML::EndMap << YAML::EndMap;
  return std::string(out.c_str()) + '\n';
}

std::string topology_as_ltmap(const Topology& topology) {
  std::string text;
  for (const std::string& node : topology.nodes()) text += fmt::format("h {}\n", node);
  for (const LinkDirection& direction : topology.directions()) {
    const DirectionName name = direction.name();
    const Shaping& shaping = direction.shaping();
    text += fmt::format("l {} {} {} {:.4f} {:.6f} {} droptail\n", name.from, name.to,
                        shaping.rate.bits_per_second, to_seconds(shaping.delay), shaping.loss.fraction,
                        name.link);
  }
  return text + "r none\n";
}

std::string topology_as_dot(const Topology& topology) {
  std::string text = "digraph topology {\n";
  for (const LinkDirection& direction : topology.directions()) {
    const DirectionName name = direction.name();
    std::string label = name.link;
    for (const LinkKey& key : link_keys()) {
      const std::string value = key.write(direction.shaping());
      if (!value.empty()) label += fmt::format("\n{} {}", key.name, value);
    }
    text += fmt::format("  {} -> {} [label={}];\n", dot_string(name.from), dot_string(name.to),
                        dot_string(label));
  }
  return text + "}\n";
}

}  // namespace linksmith
