#include "report/run_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/ranges.h"
#include "core/spelling.h"
#include "core/units.h"
#include "report/json.h"
#include "report/table.h"

namespace linksmith::inline report {
namespace {

std::string drops_text(const Accounts& accounts) {
  std::vector<std::string> reasons;
  for (const auto& [reason, name] : drop_reasons()) {
    if (accounts.dropped(reason) != 0)
      reasons.push_back(fmt::format("{} {}", name, accounts.dropped(reason)));
  }
  return reasons.empty() ? "0" : fmt::format("{} ({})", accounts.dropped(), fmt::join(reasons, ", "));
}

constexpr std::size_t most_rows_with_idle = 12;

std::string rules_text(const RunResult& result) {
  Table table({"rule", "direction", "received", "sent", "dropped"}, 2);
  std::size_t all = 0;
  std::size_t idle = 0;
  for (const DirectionResult& direction : result.directions) all += direction.named_rules().size();
  for (const DirectionResult& direction : result.directions) {
    for (const RuleResult& rule : direction.named_rules()) {
      const Accounts& accounts = rule.accounts;
      if (accounts.received == 0 && all > most_rows_with_idle) {
        ++idle;
        continue;
      }
      table.add({direction.name.link + '/' + rule.name, direction.name.from + "->" + direction.name.to,
                 std::to_string(accounts.received), std::to_string(accounts.sent), drops_text(accounts)});
    }
  }
  return (all != idle ? table.text() + '\n' : "") +
         (idle != 0 ? fmt::format("{} idle rules are not shown\n", idle) : "");
}

// The counts of packets that were changed but not dropped, if there are any.
std::string changes_text(const DirectionResult& direction) {
  const Accounts& accounts = direction.accounts;
  std::vector<std::string> parts;
  for (const auto& [count, word] :
       {std::pair{accounts.duplicated, "duplicated"},
        {accounts.marked, "marked"},
        {accounts.too_big, "answered as too big"},
        {accounts.corrupted, "corrupted"},
        {accounts.reordered, "reordered"},
        {accounts.reorder_timeouts, "of them left at reorder_timeout without all their followers"}}) {
    if (count != 0) parts.push_back(fmt::format("{} {}", count, word));
  }
  if (const BackgroundCounts& load = accounts.background; load.offered != 0)
    parts.push_back(
        fmt::format("{} packets of background load, of which {} were dropped", load.offered, load.dropped));
  return parts.empty() ? "" : fmt::format("{}: {}\n", direction.name.text(), fmt::join(parts, ", "));
}

std::string patterns_text(const DirectionResult& direction, const Topology& topology) {
  constexpr std::size_t most_shown = 20;
  const std::vector<const PatternUse*> uses = topology.shaping_at(direction.index).all_patterns();
  std::string text;
  for (std::size_t i = 0; i < uses.size(); ++i) {
    const PatternResult& pattern = direction.patterns.at(i);
    // An inline list of positions is expected to end. Any other pattern that ends is reported, because the
    // link then runs without its effect.
    const bool is_list = uses[i]->files.empty() && uses[i]->pattern->form() != Form::levels &&
                         uses[i]->pattern->last_hit() == uses[i]->pattern->header().length;
    if (pattern.after_end != 0 && !is_list) {
      text += fmt::format("{}: pattern {} ran out at position {}, and {} {} came afterwards\n",
                          direction.name.text(), uses[i]->name, uses[i]->last_position(), pattern.after_end,
                          uses[i]->effect() == Effect::slot ? "slots" : "packets");
    }
    if (pattern.unreached_count == 0) continue;
    const std::size_t shown = std::min(pattern.unreached.size(), most_shown);
    text += fmt::format(
        "{}: pattern {} got to position {}; never reached: {}{}\n", direction.name.text(), uses[i]->name,
        pattern.reached, ranges_text(std::span(pattern.unreached).first(shown)),
        pattern.unreached_count > shown ? fmt::format(" and {} more", pattern.unreached_count - shown) : "");
  }
  return text;
}

const std::string& name_of_pattern(PatternId id, const Topology& topology) {
  return topology.shaping_at(id.direction).all_patterns().at(id.number - 1U)->name;
}

std::string firings_text(const RunResult& result, const Topology& topology) {
  constexpr std::size_t most_shown = 10;
  const std::size_t shown = std::min(result.first_firings.size(), most_shown);
  std::string text;
  for (const Firing& firing : std::span(result.first_firings).first(shown)) {
    text += fmt::format("{}: pattern {} fired {} at position {}, after {}\n",
                        topology.directions()[firing.trigger.direction].name().text(),
                        name_of_pattern(firing.trigger, topology), firing.value, firing.position,
                        rounded_time(to_seconds(firing.time - result.started)));
  }
  return text + (result.firing_count > shown
                     ? fmt::format("{} more triggers fired\n", result.firing_count - shown)
                     : "");
}

std::string probes_text(const RunResult& result) {
  std::uint64_t sent = 0;
  std::size_t off = 0;
  for (const DirectionResult& direction : result.directions) {
    if (!direction.probes) return "";
    sent += direction.probes->sent;
    off += direction.probes->loss_is_off || direction.probes->latency_is_off ? 1U : 0U;
  }
  return fmt::format("{} probes were sent besides; at the end, {}\n", sent,
                     off == 0 ? "none was at odds with the topology"
                              : fmt::format("those of {} directions were at odds with the topology", off));
}

Json json_of(const PatternResult& result, const PatternUse& use) {
  return {{"name", use.name},
          {"effect", name_of(use.effect(), effect_names)},
          {"driven", name_of(use.pattern->header().driven, driven_names)},
          {"reached", result.reached},
          {"unreached_count", result.unreached_count},
          {"unreached", result.unreached},
          {"after_end", result.after_end},
          {"flows", result.flows},
          {"flow_overflow", result.flow_overflow},
          {"bits_missed", result.bits_missed}};
}

Json json_of_firings(const RunResult& result, const Topology& topology) {
  const std::vector<LinkDirection> directions = topology.directions();
  Json all = Json::array();
  for (const Firing& firing : result.first_firings) {
    Json json = json_of(directions[firing.trigger.direction].name());
    json.update({{"pattern", name_of_pattern(firing.trigger, topology)},
                 {"position", firing.position},
                 {"value", firing.value},
                 {"time_s", to_seconds(firing.time - result.started)}});
    all.push_back(json);
  }
  return all;
}

Json json_of_patterns(const DirectionResult& direction, const Topology& topology) {
  const std::vector<const PatternUse*> uses = topology.shaping_at(direction.index).all_patterns();
  Json patterns = Json::array();
  for (std::size_t i = 0; i < uses.size(); ++i)
    patterns.push_back(json_of(direction.patterns.at(i), *uses[i]));
  return patterns;
}

Json json_of_changes(const RunResult& result, const Topology& topology) {
  const std::vector<LinkDirection> directions = topology.directions();
  Json all = Json::array();
  for (const auto& [time, direction, what] : result.first_changes)
    all.emplace_back(json_of(directions[direction].name()))
        .update({{"time_s", to_seconds(time - result.started)}, {"change", what}});
  return all;
}

}  // namespace

std::string run_as_text(const RunResult& result, const Topology& topology) {
  Table table({"link", "direction", "received", "sent", "dropped", "in flight", "queued p50", "max",
               "late p50", "p99", "max"},
              2);
  const auto time = [](Duration duration) { return rounded_time(to_seconds(duration)); };
  const Topology& latest = result.final_topology ? *result.final_topology : topology;
  std::size_t idle = 0;
  std::string details;
  for (const DirectionResult& direction : result.directions) {
    const DirectionName& name = direction.name;
    const Accounts& accounts = direction.accounts;
    const Lateness& late = direction.lateness;
    details += changes_text(direction) + patterns_text(direction, latest);
    if (accounts.received == 0 && result.directions.size() > most_rows_with_idle) {
      ++idle;
      continue;
    }
    table.add({name.link, name.from + "->" + name.to, std::to_string(accounts.received),
               std::to_string(accounts.sent), drops_text(accounts), std::to_string(accounts.in_flight),
               time(direction.transit.median_wait), time(direction.transit.longest_wait), time(late.p50),
               time(late.p99), time(late.max)});
  }
  if (idle != 0) details += fmt::format("{} idle directions are not shown\n", idle);
  details += firings_text(result, latest) + probes_text(result);
  for (const PortResult& port : result.ports) {
    if (const std::string text = port.abilities.text(); !text.empty())
      details += fmt::format("{}: {}\n", port.name, text);
    if (port.unknown_vlan_frames != 0)
      details += fmt::format("{}: {} frames were of no link's VLAN\n", port.name, port.unknown_vlan_frames);
  }
  if (result.workers.size() > 1) {
    details += fmt::format("{} workers carried the links", result.workers.size());
    for (const WorkerResult& worker : result.workers)
      details +=
          fmt::format("{} {}", &worker == result.workers.data() ? ", and received" : ",", worker.received);
    details += " frames\n";
  }
  if (result.change_count != 0)
    details += fmt::format("Directions were changed {} times while it ran\n", result.change_count);
  for (const OutputResult& output : result.outputs) {
    details += fmt::format("Wrote {} {} to {}{}\n", output.written,
                           output.kind == "record"       ? "decisions"
                           : output.kind == "packet_log" ? "lines"
                                                         : "frames",
                           (output.kind == "record" ? output.path.parent_path() : output.path).string(),
                           output.lost == 0 ? "" : fmt::format("; {} are missing", output.lost));
  }
  return fmt::format("{}\n{}{}Forwarded for {} with seed {}. {}\n", table.text(), rules_text(result), details,
                     time(result.duration), topology.seed.value_or(0),
                     result.valid ? "The run is valid." : "The run is NOT valid: see the warnings.");
}

std::string run_as_json(const RunResult& result, const Topology& topology,
                        std::optional<std::uint32_t> unset_mtu, std::span<const InputDigest> inputs,
                        const Json* verification) {
  const Topology& latest = result.final_topology ? *result.final_topology : topology;
  Json json = json_of_totals(result, topology.seed);
  for (std::size_t i = 0; i < result.directions.size(); ++i)
    json["directions"][i]["patterns"] = json_of_patterns(result.directions[i], latest);
  json.update({{"memory",
                {{"budget_bytes", result.memory.budget},
                 {"peak_bytes", result.memory.peak},
                 {"mbufs_lost", result.memory.mbufs_lost}}},
               {"trigger_count", result.firing_count},
               {"triggers", json_of_firings(result, latest)},
               {"change_count", result.change_count},
               {"changes", json_of_changes(result, latest)},
               {"outputs", Json::object()}});
  for (const OutputResult& output : result.outputs)
    json["outputs"][std::string(output.kind)] = {
        {"path", output.path.string()}, {"written", output.written}, {"lost", output.lost}};
  if (verification != nullptr) json["verification"] = *verification;
  json.update(provenance(topology, unset_mtu, inputs));
  return json_text(json);
}

}  // namespace linksmith::inline report
