#include "model/topology/lint.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/units.h"
#include "model/topology/port_name.h"

namespace linksmith::inline topology {
namespace {

// Whether the direction can get `effect` from any source: its own keys, a pattern, a rule or a trigger.
bool may_get(const Shaping& shaping, Effect effect, bool (*has)(const Conditions&)) {
  bool found = std::ranges::count(shaping.all_patterns(), effect, &PatternUse::effect) != 0;
  for_each_set_of_keys(shaping, [&](const Conditions& keys) { found = found || has(keys); });
  return found;
}

void warn_of_ineffective_keys(const Shaping& shaping, const std::string& name,
                              std::vector<std::string>& warnings) {
  const auto idle = [&](bool is_set, std::string_view key, std::string_view needs) {
    if (is_set) warnings.push_back(fmt::format("{}: {} has no effect without {}", name, key, needs));
  };
  if (!may_get(shaping, Effect::rate, [](const Conditions& keys) { return keys.nominal_rate().limited(); })) {
    const bool slots = may_get(shaping, Effect::slot, [](const Conditions& keys) { return keys.slot.on(); });
    idle(shaping.queue && !slots, "queue", "a rate");
    idle(shaping.burst != 0, "burst", "a rate");
    idle(shaping.background.on(), "background", "a rate");
    const auto has_share = [](const FlowRule& rule) {
      return rule.change.sets("priority") || rule.change.sets("weight");
    };
    idle(std::ranges::any_of(shaping.flows, has_share), "a rule's priority or weight", "a rate to share");
    idle(shaping.aqm.discipline != nullptr, "aqm", "a rate");
  }
  idle(shaping.aqm.limit && shaping.queue, "queue", "an aqm that leaves out its own 'limit'");
  bool has_slots = false;
  for_each_set_of_keys(shaping, [&](const Conditions& keys) { has_slots = has_slots || keys.slot.on(); });
  idle(!has_slots && std::ranges::count(shaping.all_patterns(), Effect::slot, &PatternUse::effect) != 0,
       "a slot pattern", "the key 'slot'");
  idle(shaping.trace && shaping.burst != 0, "burst", "a rate, and a trace has none");
  if (!may_get(shaping, Effect::jitter,
               [](const Conditions& keys) { return keys.jitter > Duration::zero(); })) {
    idle(shaping.distribution != nullptr, "distribution", "jitter");
    idle(shaping.jitter_correlation.fraction > 0, "jitter_correlation", "jitter");
    idle(shaping.jitter_waits, "jitter_waits", "jitter");
  }
  if (!may_get(shaping, Effect::delay,
               [](const Conditions& keys) { return keys.delay + keys.jitter > Duration::zero(); }))
    idle(shaping.reorder.distance == skips_delay, "early reordering", "a delay");
}

// Warns of patterns that select some packets, since those still share one FIFO with all other packets.
void warn_of_selective_patterns(const Shaping& shaping, const std::string& name,
                                std::vector<std::string>& warnings) {
  for (const PatternUse* const use : shaping.all_patterns()) {
    if (!use->filters_packets()) continue;
    if ((use->effect() == Effect::delay || use->effect() == Effect::jitter) && !shaping.jitter_reorders &&
        std::ranges::none_of(shaping.flows,
                             [](const FlowRule& rule) { return rule.change.values.jitter_reorders; })) {
      warnings.push_back(
          fmt::format("{}: order is kept, so other packets wait behind those that pattern {} delays; to let "
                      "them pass, set jitter_reorders",
                      name, use->name));
    }
    if (use->effect() == Effect::rate && shaping.burst != 0) {
      warnings.push_back(
          fmt::format("{}: the packets of pattern {} share the bucket with others, and it fills at the rate "
                      "of the latest; for a bucket of their own, pick them with a rule under 'flows'",
                      name, use->name));
    }
  }
}

// Strips the direction's name and all numbers from a warning, so that similar warnings can be grouped.
std::string warning_template(std::string line, const std::string& name) {
  if (line.starts_with(name)) line.erase(0, name.size());
  std::erase_if(line, [](char letter) { return letter == '.' || (letter >= '0' && letter <= '9'); });
  return line;
}

}  // namespace

std::vector<std::string> lint_warnings(const LinkDirection& direction) {
  const Shaping& shaping = direction.shaping();
  const std::string name = direction.name().text();
  const std::uint64_t frame = shaping.mtu.value_or(default_mtu) + ethernet_header_size;
  const QueueSize queue = direction.queue();
  std::vector<std::string> warnings = shaping.notes;
  warn_of_ineffective_keys(shaping, name, warnings);
  if (shaping.nominal_rate().limited() && shaping.queue && shaping.queue->amount != 0 &&
      queue.unit == QueueSize::Unit::bytes && queue.amount < frame) {
    warnings.push_back(fmt::format("{}: the queue comes to {} bytes, so no full-size frame can wait in it",
                                   name, queue.amount));
  }
  warn_of_selective_patterns(shaping, name, warnings);
  if (const auto& port = direction.link().ports[direction.side()];
      port && wraps_kernel_interface(parse_port_name(port->value))) {
    warnings.push_back(
        fmt::format("{} passes on what offloads leave unfinished, which breaks TCP from a veth; name the "
                    "interface itself as the port, or turn the sender's tx offloads off",
                    port->value));
  }
  // Negative jitter on an up leg can also use up the down leg's delay.
  const bool is_up_leg = direction.link().in_lan && direction.side() == 0;
  const Duration delay =
      shaping.delay + (is_up_leg ? direction.link().directions[1].delay : Duration::zero());
  if (shaping.jitter > delay &&
      std::ranges::count(shaping.patterns, Effect::delay, &PatternUse::effect) == 0) {
    warnings.push_back(name +
                       ": the jitter is more than the delay; draws below 0 become 0, which raises the mean");
  }
  return warnings;
}

std::vector<std::string> lint_warnings(const Topology& topology) {
  std::vector<std::string> warnings = topology.notes;
  constexpr std::size_t most_alike = 10;
  struct Kind {
    std::size_t count = 0;
    std::size_t last_place = 0;
  };
  std::set<std::string> given;
  std::map<std::string, Kind> kinds;
  for (const LinkDirection& direction : topology.directions()) {
    for (std::string& line : lint_warnings(direction)) {
      if (!given.insert(line).second) continue;
      Kind& kind = kinds[warning_template(line, direction.name().text())];
      if (++kind.count > most_alike) continue;
      kind.last_place = warnings.size();
      warnings.push_back(std::move(line));
    }
  }
  for (const auto& [gist, kind] : kinds) {
    if (kind.count > most_alike)
      warnings[kind.last_place] += fmt::format(" (and {} more like this)", kind.count - most_alike);
  }
  return warnings;
}

}  // namespace linksmith::inline topology
