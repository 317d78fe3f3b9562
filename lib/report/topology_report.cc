#include "report/topology_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/units.h"
#include "report/json.h"
#include "report/table.h"
#include "topology/keys.h"

namespace linksmith {
namespace {

// What has no column of its own.
std::string other_keys(const LinkDirection& direction) {
  constexpr auto in_columns = std::to_array<std::string_view>({"rate", "delay", "jitter", "loss", "queue"});
  std::vector<std::string> parts;
  for (const LinkKey& key : link_keys()) {
    const std::string value = key.text_if_set(direction.shaping());
    if (!value.empty() && std::ranges::count(in_columns, key.name) == 0) {
      parts.push_back(fmt::format("{} {}", key.name, value));
    }
  }
  for (const PatternUse& use : direction.shaping().patterns) parts.push_back("pattern " + use.name);
  for (const FlowRule& rule : direction.shaping().flows)
    parts.push_back(fmt::format("{} '{}'", rule.bypass ? "bypass" : "flow", rule.name));
  if (const auto& port = direction.link().ports[direction.side()]) parts.push_back("in at " + port->value);
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace

std::string topology_as_table(const Topology& topology) {
  Table table({"link", "direction", "rate", "delay", "jitter", "loss", "queue", "more"}, 8);
  for (const LinkDirection& direction : topology.directions()) {
    const DirectionName name = direction.name();
    const Shaping& shaping = direction.shaping();
    const bool limited = shaping.rate.limited();
    const bool queues = limited || shaping.trace || shaping.queue;
    table.add({name.link, name.from + "->" + name.to,
               limited ? to_text(shaping.rate)
               : shaping.trace
                   ? "mean " + rounded_rate(static_cast<double>(shaping.nominal_rate().bits_per_second))
                   : "unlimited",
               to_text(shaping.delay), to_text(shaping.jitter), to_text(shaping.loss),
               queues ? to_text(direction.queue()) : "-", other_keys(direction)});
  }
  return table.text();
}

std::string topology_as_json(const Topology& topology) { return json_text(json_of(topology, default_mtu)); }

}  // namespace linksmith
