#include "report/topology_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/spelling.h"
#include "core/units.h"
#include "model/topology/keys.h"
#include "model/topology/layout.h"
#include "model/topology/rule_list.h"
#include "model/yaml_format/writers.h"
#include "report/json.h"
#include "report/table.h"

namespace linksmith::inline report {
namespace {

// The text of the "more" column: all settings that have no column of their own.
constexpr auto in_columns = std::to_array<std::string_view>({"rate", "delay", "jitter", "loss", "queue"});

std::string other_keys(const LinkDirection& direction) {
  std::vector<std::string> parts;
  for (const effects::Descriptor& key : effects::all()) {
    const std::string value = key.text_if_set(direction.shaping());
    if (!value.empty() && std::ranges::count(in_columns, key.name) == 0) {
      parts.push_back(fmt::format("{} {}", key.name, value));
    }
  }
  for (const PatternUse& use : direction.shaping().patterns) parts.push_back("pattern " + use.name);
  if (const auto& port = direction.link().ports[direction.side()]) parts.push_back("in at " + port->value);
  if (const auto& vlan = direction.link().vlans[direction.side()])
    parts.push_back(fmt::format("VLAN {}", *vlan));
  if (direction.link().queues != 0) parts.push_back(fmt::format("queues {}", direction.link().queues));
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string other_keys(const FlowRule& rule) {
  std::vector<std::string> parts;
  if (rule.match && rule.match->text() != rule.own_name()) parts.push_back("match " + rule.match->text());
  if (rule.bypass) parts.emplace_back("bypass");
  for (const Change::Key& key : rule.change.keys) {
    if (std::ranges::count(in_columns, key.name) == 0)
      parts.push_back(
          fmt::format("{} {}", key.name, effects::named(key.name).value.write(rule.change.values)));
  }
  for (const PatternUse& use : rule.patterns) parts.push_back("pattern " + use.name);
  return fmt::format("{}", fmt::join(parts, ", "));
}

// Rounds long values, because splitting a LAN's loss between two legs gives many digits.
std::string loss_text(const LossModel& loss) {
  constexpr std::size_t longest_share = 10;
  const std::string exact = to_text(loss);
  return loss.independent() && exact.size() > longest_share ? rounded_percent(loss.mean()) : exact;
}

// Returns "" if all interfaces are external ports and no node has settings, since addresses are then unused.
std::string interfaces_text(const Topology& topology) {
  const Layout layout = lay_out(topology);
  Table table({"node", "interface", "link", "addresses"}, 4);
  bool matter = !topology.node_settings.empty();
  for (const Layout::Host& host : layout.hosts) {
    if (host.attachments.empty()) table.add({host.name});
    for (const std::uint32_t index : host.attachments) {
      const Attachment& attachment = layout.attachments[index];
      const auto& port = topology.links[attachment.direction / 2].ports[attachment.direction % 2];
      matter = matter || !port;
      table.add({host.name, port ? "(outside)" : attachment.name, layout.networks[attachment.network].name,
                 fmt::format("{}", fmt::join(attachment.address_texts(), " "))});
    }
  }
  return matter ? '\n' + table.text() : "";
}

std::string trunks_text(const Topology& topology) {
  std::string text;
  for (const Trunk& trunk : topology.trunks)
    text += fmt::format("trunk {}: in {}, out {}\n", trunk.device, shaping_as_yaml(trunk.ways[0]),
                        shaping_as_yaml(trunk.ways[1]));
  return text.empty() ? "" : '\n' + text;
}

std::string schedule_text(const Topology& topology) {
  std::string text;
  for (const ScheduledChange& event : topology.events) {
    const Action& action = event.action;
    std::vector<std::string> parts;
    parts.reserve(action.change.keys.size() + 1);
    for (const Change::Key& key : action.change.keys)
      parts.push_back(
          fmt::format("{} {}", key.name, effects::named(key.name).value.write(action.change.values)));
    if (event.rewind) parts.emplace_back("rewind");
    const bool both = action.sides.value_or(Action::Sides::both) == Action::Sides::both;
    text += fmt::format("at {}{}, {}{}: {}\n", to_text(event.at),
                        event.every == Duration::zero() ? "" : " and then every " + to_text(event.every),
                        action.link.empty() ? "all links" : action.link,
                        both ? "" : fmt::format(" {}", name_of(*action.sides, side_names)),
                        fmt::join(parts, ", "));
  }
  for (const TrafficSource& source : topology.traffic) {
    text += fmt::format("traffic {}: {}->{}, {} bytes of {} every {}, {} at first, with {} events\n",
                        source.name, source.from, source.to, source.size, source.tcp ? "TCP" : "UDP",
                        to_text(source.interval), source.running ? "on" : "off", source.steps.size());
  }
  return text.empty() ? "" : '\n' + text;
}

}  // namespace

std::string topology_as_table(const Topology& topology) {
  Table table({"link", "direction", "rate", "delay", "jitter", "loss", "queue", "more"}, 8);
  for (const LinkDirection& direction : topology.directions()) {
    const DirectionName name = direction.name();
    const Shaping& shaping = direction.shaping();
    const std::vector<Conditions> all = keys_of_rules(shaping);
    const std::vector<Duration> round_trips = direction.placed_round_trips();
    for (std::size_t number = 0; number < all.size(); ++number) {
      const FlowRule* const rule = number == 0 ? nullptr : &shaping.flows[number - 1];
      Conditions keys = all[number];
      keys.return_delay = direction.link().directions[1 - direction.side()].delay;
      keys.placed_round_trip = round_trips[number];
      keys.legs = direction.link().in_lan ? 2 : 1;
      const bool shares_rate =
          !keys.has_rate() || (rule != nullptr && !rule->change.sets("rate") && !rule->change.sets("trace"));
      const bool queues = keys.nominal_rate().limited() || keys.queue;
      table.add({name.link + (rule != nullptr ? '/' + rule->name : ""), name.from + "->" + name.to,
                 !keys.nominal_rate().limited() ? "unlimited"
                 : shares_rate                  ? "shared"
                 : keys.trace
                     ? "mean " + rounded_rate(static_cast<double>(keys.nominal_rate().bits_per_second))
                     : to_text(keys.rate),
                 to_text(keys.delay), to_text(keys.jitter), loss_text(keys.loss),
                 !queues                                     ? "-"
                 : rule != nullptr && !rule->has_own_queue() ? "shared"
                                                             : to_text(keys.queue_at(keys.nominal_rate())),
                 rule != nullptr ? other_keys(*rule) : other_keys(direction)});
    }
  }
  return table.text() + trunks_text(topology) + interfaces_text(topology) + schedule_text(topology);
}

std::string topology_as_json(const Topology& topology) { return json_text(json_of(topology, default_mtu)); }

}  // namespace linksmith::inline report
