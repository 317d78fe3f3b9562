#include "runtime/emulator/colocation.h"

#include <fmt/format.h>

#include <map>

#include "model/topology/trunks.h"

namespace linksmith::inline emulator {

std::vector<Colocation> colocations_in(const Topology& topology,
                                       std::span<const DirectionSettings> settings) {
  std::vector<Colocation> colocations;
  std::map<std::string, std::uint32_t> first_users;
  const auto share = [&](std::uint32_t index, const std::string& what, bool is_port = false) {
    colocations.push_back({first_users.emplace(what, index).first->second, index, what, is_port});
  };
  for (const DirectionSettings& own : settings) {
    if (const Link& link = topology.links[own.index / 2]; link.in_lan)
      share(own.index, "the switch of " + link.name);
    if (const std::string device = device_at(topology, own.index); !device.empty()) {
      share(own.index, "the way in at " + device, true);
      share(own.index ^ 1U, "the way out at " + device, true);
    }
    if (own.shaping.trunk.on()) share(own.index, fmt::format("the rate of trunk {}", own.shaping.trunk.id));
    for (const ScheduledEvent& event : own.scheduled_events) {
      if (!event.at) colocations.push_back({event.trigger.direction, own.index, "a trigger"});
    }
    if (own.may_answer())
      colocations.push_back({own.index ^ 1U, own.index, "the answers of 'too_big: icmp'"});
    for (const ClockStarter& starter : own.starters)
      colocations.push_back({starter.clock.direction, own.index, "a clock that has 'start: link'"});
  }
  return colocations;
}

std::string text_of(const Colocation& tie, const Topology& topology) {
  const std::vector<LinkDirection> directions = topology.directions();
  return fmt::format("{} and {} share {}, so they need the same worker", directions[tie.one].name().text(),
                     directions[tie.other].name().text(), tie.what);
}

}  // namespace linksmith::inline emulator
