// Writes a topology as an Emulab link map or a Graphviz graph.
#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "core/spelling.h"
#include "model/topology/keys.h"
#include "model/topology/layout.h"
#include "model/yaml_format/writers.h"

namespace linksmith::inline yaml_format {
namespace {

// The link map's line for one ordered node pair. `legs` is a link's direction, or a LAN's up and down legs.
std::string ltmap_line(const std::string& from, const std::string& to, const std::string& name,
                       std::initializer_list<const Shaping*> legs) {
  std::uint64_t rate = 0;
  Duration delay{};
  double loss = 0;
  std::string_view queue = "droptail";
  for (const Shaping* const leg : legs) {
    if (const BitRate own = leg->nominal_rate(); own.limited() && (rate == 0 || own.bits_per_second < rate))
      rate = own.bits_per_second;
    delay += leg->delay;
    loss += (1 - loss) * leg->loss.mean();
    if (leg->aqm.is("red")) queue = "red";
    if (leg->aqm.is("gentle-red")) queue = "gred";
  }
  return fmt::format("l {} {} {} {:.4f} {:.6f} {} {}\n", from, to, rate, to_seconds(delay), loss, name,
                     queue);
}

std::string dot_string(std::string text) {
  for (const std::string special : {"\\", "\""}) boost::replace_all(text, special, '\\' + special);
  boost::replace_all(text, "&", "&amp;");
  boost::replace_all(text, "\n", "\\n");
  return '"' + text + '"';
}

}  // namespace

std::string topology_as_ltmap(const Topology& topology) {
  const Layout layout = lay_out(topology);
  constexpr std::size_t most_pairs = 4'000'000;
  std::size_t pairs = 0;
  for (const Network& network : layout.networks) {
    pairs += network.attachments.size() * (network.attachments.size() - 1);
    if (pairs <= most_pairs) continue;
    throw InputError(fmt::format(
        "a link map has a line for each pair on a LAN, and with '{}' it is over the limit of {} lines",
        network.name, most_pairs));
  }
  std::string text;
  const auto check_name = [](const std::string& name) {
    if (name.find('#') != std::string::npos)
      throw InputError(
          fmt::format("a link map cannot hold the name '{}', since '#' starts a comment there", name));
  };
  for (const Layout::Host& host : layout.hosts) {
    check_name(host.name);
    text += fmt::format("h {}\n", host.name);
  }
  for (const Network& network : layout.networks) {
    check_name(network.name);
    for (const std::uint32_t first : network.attachments) {
      for (const std::uint32_t second : network.attachments) {
        if (first == second) continue;
        const Attachment& from = layout.attachments[first];
        const Attachment& to = layout.attachments[second];
        const Shaping unshaped;
        const bool lan = topology.links[from.direction / 2].in_lan;
        text += ltmap_line(
            layout.hosts[from.node].name, layout.hosts[to.node].name, network.name,
            {&topology.shaping_at(from.direction), lan ? &topology.shaping_at(to.direction + 1) : &unshaped});
      }
    }
  }
  return text + fmt::format("r {}\n", topology.routing == Routing::session
                                          ? "ospf"
                                          : name_of(topology.routing, routing_names));
}

std::string topology_as_dot(const Topology& topology) {
  const Layout layout = lay_out(topology);
  std::string text = "digraph topology {\n";
  for (const Layout::Host& host : layout.hosts) text += fmt::format("  {};\n", dot_string(host.name));
  for (const Network& network : layout.networks) {
    if (topology.links[layout.attachments[network.attachments[0]].direction / 2].in_lan)
      text += fmt::format("  {} [shape=box];\n", dot_string(network.name));
  }
  for (const LinkDirection& direction : topology.directions()) {
    const DirectionName name = direction.name();
    std::string label = direction.link().in_lan ? std::string(leg_names[direction.side()]) : name.link;
    for (const effects::Descriptor& key : effects::all()) {
      const std::string value = key.text_if_set(direction.shaping());
      if (!value.empty()) label += fmt::format("\n{} {}", key.name, value);
    }
    text += fmt::format("  {} -> {} [label={}];\n", dot_string(name.from), dot_string(name.to),
                        dot_string(label));
  }
  return text + "}\n";
}

}  // namespace linksmith::inline yaml_format
