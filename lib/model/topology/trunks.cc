#include "model/topology/trunks.h"

#include <fmt/format.h>

#include "core/spelling.h"
#include "model/topology/port_name.h"

namespace linksmith::inline topology {

std::string device_at(const Topology& topology, std::uint32_t direction) {
  const auto& port = topology.links[direction / 2].ports[direction % 2];
  return port ? parse_port_name(port->value).device : "";
}

bool has_port(const Topology& topology, const std::string& device) {
  for (std::uint32_t index = 0; !device.empty() && index < 2 * topology.links.size(); ++index) {
    if (!topology.links[index / 2].is_removed && device_at(topology, index) == device) return true;
  }
  return false;
}

void join_trunks(Topology& topology) {
  std::map<std::string, std::vector<std::uint32_t>> entering;  // the directions, by device
  for (std::uint32_t index = 0; index < 2 * topology.links.size(); ++index) {
    topology.shaping_at(index).trunk = {};
    if (!topology.trunks.empty()) entering[device_at(topology, index)].push_back(index);
  }
  entering.erase("");
  for (const Trunk& trunk : topology.trunks) {
    const auto port = entering.find(trunk.device);
    if (port == entering.end()) {
      std::vector<std::string> known;
      known.reserve(entering.size());
      for (const auto& [device, directions] : entering) known.push_back(device);
      throw InputError(trunk.place, "trunks: " + no_such("port", trunk.device, known));
    }
    for (std::uint32_t way = 0; way < trunk.ways.size(); ++way) {
      const Conditions& keys = trunk.ways[way];
      for (const std::uint32_t in : keys.rate.limited() ? port->second : std::vector<std::uint32_t>()) {
        if (topology.links[in / 2].is_removed && topology.shaping_at(in ^ way).trunk.on()) continue;
        TrunkRate& own = topology.shaping_at(in ^ way).trunk;
        if (own.on())
          throw InputError(
              trunk.place,
              fmt::format("{} would share the rates of two trunks, and it can share only one; give the rate "
                          "to the port on the side of the bottleneck",
                          LinkDirection(topology.links[in / 2], (in ^ way) % 2).name().text()));
        // Links are only ever appended to a running network, so this id lasts.
        own = {1 + 2 * port->second.front() + way, keys.rate, keys.burst, keys.overhead, keys.padded_length};
      }
    }
  }
}

}  // namespace linksmith::inline topology
