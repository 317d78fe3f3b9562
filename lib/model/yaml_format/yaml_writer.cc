// Writes a topology as YAML.
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <functional>

#include "core/spelling.h"
#include "core/units.h"
#include "model/topology/keys.h"
#include "model/yaml_format/shaping_writer.h"
#include "model/yaml_format/writers.h"

namespace linksmith::inline yaml_format {
namespace {

class YamlWriter {
 public:
  YamlWriter(const Topology& topology, const FileNamer& name_file)
      : topology_(topology), name_file_(name_file) {}

  std::string text() {
    out_ << YAML::BeginMap;
    key("version") << topology_format_version;
    for (const RunKey& run_key : run_keys()) {
      if (const std::string value = run_key.write(topology_); !value.empty()) key(run_key.name) << value;
    }
    if (topology_.ipv6) key("ipv6") << true;
    if (topology_.routing != Routing::computed)
      key("routing") << std::string(name_of(topology_.routing, routing_names));
    if (!topology_.unsupported_features.empty()) key("unsupported") << topology_.unsupported_features;
    const std::span links(topology_.links);
    const auto legs = std::ranges::find(links, true, &Link::in_lan);
    std::vector<std::span<const Link>> lans;
    for (auto first = legs; first != links.end(); first += std::ssize(lans.back()))
      lans.emplace_back(
          first, std::find_if(first, links.end(), [&](const Link& leg) { return leg.name != first->name; }));
    section("links", std::span(links.begin(), legs), &YamlWriter::write_link);
    section("lans", lans, &YamlWriter::write_lan);
    section("trunks", topology_.trunks, &YamlWriter::write_trunk);
    section("nodes", topology_.node_settings, &YamlWriter::write_node);
    section("traffic", topology_.traffic, &YamlWriter::write_source);
    write_events();
    out_ << YAML::EndMap;
    return std::string(out_.c_str()) + '\n';
  }

 private:
  YAML::Emitter& key(std::string_view name) { return out_ << YAML::Key << std::string(name) << YAML::Value; }

  template <class Items, class Write>
  void section(std::string_view name, const Items& items, Write write) {
    if (items.empty()) return;
    key(name) << YAML::BeginMap;
    for (const auto& item : items) (this->*write)(item);
    out_ << YAML::EndMap;
  }

  void write_wiring(std::span<const Link> links) {
    std::map<std::string, std::string> ports;
    std::map<std::string, unsigned> vlans;
    std::map<std::string, unsigned> costs;
    for (const Link& link : links) {
      for (std::size_t side = 0; side < link.node_count(); ++side) {
        if (link.costs[side] != 1) costs.emplace(link.nodes[side], link.costs[side]);
        if (link.ports[side]) ports.emplace(link.nodes[side], link.ports[side]->value);
        if (link.vlans[side]) vlans.emplace(link.nodes[side], *link.vlans[side]);
      }
    }
    if (!ports.empty()) {
      key("ports") << YAML::Flow << YAML::BeginMap;
      for (const auto& [node, port] : ports) key(node) << YAML::DoubleQuoted << port;
      out_ << YAML::EndMap;
    }
    if (!vlans.empty()) key("vlan") << YAML::Flow << vlans;
    if (!costs.empty()) key("cost") << YAML::Flow << costs;
    write_workers(links[0]);
    if (links[0].queues != 0) key("queues") << links[0].queues;
    if (links[0].passes_carrier) key("pass_carrier") << true;
    std::vector<std::string> subnets;
    for (auto [given, end] = topology_.subnets.equal_range(links[0].name); given != end; ++given) {
      const std::string subnet = to_text(given->second.value);
      subnets.push_back(subnet.substr(subnet.starts_with("0.") ? subnet.find('/') : 0));
    }
    if (!subnets.empty()) key("subnet") << YAML::Flow << subnets;
  }

  void write_workers(const Link& link) {
    std::map<std::string, unsigned> by_side;
    for (std::size_t side = 0; side < 2; ++side) {
      if (link.workers[side] != 0) by_side.emplace(side_names[side], link.workers[side]);
    }
    if (by_side.empty()) return;
    link.workers[0] == link.workers[1] ? key("worker") << link.workers[0]
                                       : key("worker") << YAML::Flow << by_side;
  }

  void write_directions(const Link& link) {
    for (std::size_t side = 0; side < 2; ++side)
      emit_shaping(key((link.in_lan ? leg_names : side_names)[side]), link.directions[side], name_file_);
  }

  void write_link(const Link& link) {
    key(link.name) << YAML::BeginMap;
    key("between") << YAML::Flow << std::vector(link.nodes.begin(), link.nodes.end());
    write_wiring({&link, 1});
    write_directions(link);
    out_ << YAML::EndMap;
  }

  void write_lan(std::span<const Link> legs) {
    const auto keys_of = [](const Link& leg) {
      return shaping_as_yaml(leg.directions[0]) + shaping_as_yaml(leg.directions[1]);
    };
    const bool alike = std::ranges::count(legs, keys_of(legs[0]), keys_of) == std::ssize(legs);
    key(legs[0].name) << YAML::BeginMap;
    if (alike) {
      key("members") << YAML::Flow << YAML::BeginSeq;
      for (const Link& leg : legs) out_ << leg.nodes[0];
      out_ << YAML::EndSeq;
      write_directions(legs[0]);
    } else {
      section("members", legs, &YamlWriter::write_member);
    }
    write_wiring(legs);
    out_ << YAML::EndMap;
  }

  void write_member(const Link& leg) {
    key(leg.nodes[0]) << YAML::BeginMap;
    write_directions(leg);
    out_ << YAML::EndMap;
  }

  void write_trunk(const Trunk& trunk) {
    out_ << YAML::Key << YAML::DoubleQuoted << trunk.device << YAML::Value << YAML::Flow << YAML::BeginMap;
    for (std::size_t way = 0; way < way_names.size(); ++way)
      emit_shaping(key(way_names[way]), trunk.ways[way], name_file_);
    out_ << YAML::EndMap;
  }

  void write_addresses(const Node& node) {
    std::map<std::string, std::vector<std::string>> by_link;
    for (const auto& [link, prefix, place] : node.addresses)
      by_link[link].push_back(prefix == Prefix{}   ? "auto"
                              : prefix.length == 0 ? to_text(prefix.address)
                                                   : to_text(prefix));
    if (auto only = by_link.extract("")) key("address") << YAML::Flow << only.mapped();
    if (!by_link.empty()) key("addresses") << YAML::Flow << by_link;
  }

  void write_node(const Node& node) {
    key(node.name) << YAML::BeginMap;
    if (node.alone) key("alone") << true;
    write_addresses(node);
    if (!node.routes.empty()) {
      key("routes") << YAML::BeginSeq;
      for (const GivenRoute& route : node.routes)
        out_ << YAML::Flow << std::map<std::string, std::string>{{"to", route.to}, {"via", route.via}};
      out_ << YAML::EndSeq;
    }
    if (node.nat) key("nat") << node.nat->value;
    if (node.dmz) key("dmz") << to_text(*node.dmz);
    section("sysctls", node.sysctls, &YamlWriter::write_sysctl);
    if (!node.gro) key("gro") << false;
    if (!node.via.empty()) key("via") << YAML::Flow << node.via;
    if (!node.start.empty()) key("start") << YAML::Flow << node.start;
    if (const auto& ready = node.ready) {
      key("ready") << YAML::Flow << YAML::BeginMap;
      if (ready->port) key("port") << *ready->port;
      if (!ready->output.empty()) key("output") << ready->output;
      if (!ready->command.empty()) key("command") << ready->command;
      key("timeout") << to_text(ready->timeout) << YAML::EndMap;
    }
    if (node.machine) write_machine(*node.machine);
    if (!node.start.empty() || node.ready || node.machine) key("directory") << node.directory.string();
    out_ << YAML::EndMap;
  }

  void write_machine(const Machine& machine) {
    const auto paths = [&](std::string_view name, const std::vector<std::filesystem::path>& files) {
      if (!files.empty()) key(name) << YAML::Flow << std::vector<std::string>(files.begin(), files.end());
    };
    key("vm") << YAML::BeginMap;
    if (!machine.has_shell) key("shell") << false;
    if (machine.is_already_running()) {
      key("qmp") << machine.qmp.string();
      if (!machine.netdevs.empty()) key("netdevs") << YAML::Flow << machine.netdevs;
    } else {
      if (!machine.kernel.empty()) key("kernel") << machine.kernel.string();
      if (!machine.initrd.empty()) key("initrd") << machine.initrd.string();
      if (!machine.append.empty()) key("append") << machine.append;
      paths("disks", machine.disks);
      key("memory") << std::to_string(machine.memory / mebibyte) + "MiB";
      key("cpus") << machine.cpus;
      key("accel") << std::string(name_of(machine.accelerator, accelerator_names));
      if (!machine.arguments.empty()) key("args") << YAML::Flow << machine.arguments;
      paths("files", machine.files);
      key("boot_timeout") << to_text(machine.boot_timeout);
    }
    out_ << YAML::EndMap;
  }

  void write_sysctl(const Sysctl& sysctl) { key(sysctl.name) << sysctl.value; }

  void write_source(const TrafficSource& source) {
    key(source.name) << YAML::Flow << YAML::BeginMap;
    key("from") << source.from;
    key("to") << source.to;
    key("protocol") << (source.tcp ? "tcp" : "udp");
    key("size") << source.size;
    key("interval") << to_text(source.interval);
    key("state") << (source.running ? "on" : "off") << YAML::EndMap;
  }

  void write_step(const TrafficSource& source, const TrafficSource::Step& step) {
    key("traffic") << source.name;
    if (step.running) key("state") << (*step.running ? "on" : "off");
    if (!step.size && !step.interval) return;
    key("set") << YAML::BeginMap;
    if (step.size) key("size") << *step.size;
    if (step.interval) key("interval") << to_text(*step.interval);
    out_ << YAML::EndMap;
  }

  void write_events() {
    std::multimap<Duration, std::function<void()>> events;
    for (const ScheduledChange& event : topology_.events) {
      events.emplace(event.at, [&] {
        emit_action(out_, event.action, name_file_);
        if (event.every != Duration::zero()) key("every") << to_text(event.every);
        if (event.rewind) key("rewind") << true;
      });
    }
    for (const TrafficSource& source : topology_.traffic) {
      for (const TrafficSource::Step& step : source.steps)
        events.emplace(step.at, [&] { write_step(source, step); });
    }
    if (events.empty()) return;
    key("events") << YAML::BeginSeq;
    for (const auto& [at, write] : events) {
      out_ << YAML::Flow << YAML::BeginMap;
      key("at") << to_text(at);
      write();
      out_ << YAML::EndMap;
    }
    out_ << YAML::EndSeq;
  }

  const Topology& topology_;
  const FileNamer& name_file_;
  YAML::Emitter out_;
};

std::filesystem::path absolute_name(const std::filesystem::path& path) { return absolute(path); }

}  // namespace

std::string topology_as_yaml(const Topology& topology) {
  return topology_as_yaml_naming(topology, absolute_name);
}

std::string topology_as_yaml_naming(const Topology& topology, const FileNamer& name_file) {
  return YamlWriter(topology, name_file).text();
}

std::string topology_as_yaml_in(const Topology& topology, const std::filesystem::path& home) {
  return topology_as_yaml_naming(topology, [&](const std::filesystem::path& path) {
    return path.parent_path() == home ? path.filename() : absolute(path);
  });
}

std::string shaping_as_yaml(const Shaping& shaping) {
  YAML::Emitter out;
  out << YAML::Flow;
  emit_shaping(out, shaping, absolute_name);
  return out.c_str();
}

}  // namespace linksmith::inline yaml_format
