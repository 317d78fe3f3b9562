#include "model/result/run_result.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "core/units.h"

namespace linksmith::inline result {
namespace {

void check_pattern_results(const DirectionResult& direction, const Topology& topology, RunResult& result) {
  const std::vector<const PatternUse*> uses = topology.shaping_at(direction.index).all_patterns();
  std::string full_table = "a pattern's table of connections";
  for (std::size_t i = 0; i < direction.patterns.size(); ++i) {
    const PatternResult& pattern = direction.patterns[i];
    if (pattern.flow_overflow != 0)
      full_table = fmt::format("pattern {}'s table of {} connections", uses[i]->name, uses[i]->max_flows);
    if (pattern.bits_missed != 0) {
      result.warnings.push_back(
          fmt::format("{}: pattern {}: {} bits lay past the end of their packets, and were not flipped",
                      direction.name.text(), uses[i]->name, pattern.bits_missed));
    }
  }
  if (direction.accounts.untracked == 0) return;
  result.invalidate(fmt::format(
      "{}: {} packets were not counted, because {} was full; raise max_flows, or lower flow_timeout",
      direction.name.text(), direction.accounts.untracked, full_table));
}

// Sums over both directions of a link, since a rule is in both but its filter may be meant for only one.
void warn_of_unmatched_rules(RunResult& result) {
  constexpr std::size_t most_named = 5;
  struct Tally {
    std::uint64_t received = 0;
    std::map<std::string_view, std::uint64_t> by_rule;
  };
  std::map<std::string_view, Tally> links;
  for (const DirectionResult& direction : result.directions) {
    for (const RuleResult& rule : direction.named_rules())
      links[direction.name.link].by_rule[rule.name] += rule.accounts.received;
    if (!direction.named_rules().empty()) links[direction.name.link].received += direction.accounts.received;
  }
  for (const auto& [link, tally] : links) {
    std::vector<std::string_view> idle;
    for (const auto& [rule, matched] : tally.by_rule) {
      if (matched == 0) idle.push_back(rule);
    }
    if (idle.empty() || tally.received == 0) continue;
    const std::size_t named = std::min(idle.size(), most_named);
    result.warnings.push_back(fmt::format(
        "{}: the rule{} '{}'{} matched nothing, of {} packets", link, idle.size() == 1 ? "" : "s",
        fmt::join(std::span(idle).first(named), "', '"),
        idle.size() == named ? "" : fmt::format(" and {} more", idle.size() - named), tally.received));
  }
}

constexpr std::string_view overload_remedy =
    "offer less traffic, or give the worker an idle CPU with --cores";
constexpr std::string_view rx_error_remedy = "check the cable, and that the link's mtu fits them";
constexpr std::string_view tx_error_remedy = "check the cable, and the speed and duplex of both ends";

void check_shared_port(const PortResult& port, RunResult& result) {
  const auto lost = [&](std::uint64_t count, std::string_view how, std::string_view remedy) {
    if (count != 0) result.invalidate(fmt::format("{}: {} packets {}; {}", port.name, count, how, remedy));
  };
  lost(port.losses.missed, "were lost before the emulator could tell their links (rx_missed)",
       overload_remedy);
  lost(port.losses.rx_errors, "came damaged or too long (rx_error)", rx_error_remedy);
  lost(port.losses.tx_errors, "could not be sent (tx_error)", tx_error_remedy);
}

}  // namespace

void DirectionResult::add_shard(const DirectionResult& other) {
  accounts += other.accounts;
  for (std::size_t i = 0; i < patterns.size(); ++i) patterns[i] += other.patterns[i];
  link::add_shard(rules, other.rules);
}

void RunResult::note_firings(const EventScheduler& scheduler) {
  const auto added = first_firings.insert(first_firings.end(), scheduler.first_firings().begin(),
                                          scheduler.first_firings().end());
  if (added != first_firings.begin()) std::ranges::stable_sort(first_firings, {}, &Firing::time);
  first_firings.resize(std::min(first_firings.size(), EventScheduler::most_firings_kept));
  firing_count += scheduler.firing_count();
  if (scheduler.missed_notices() != 0) {
    invalidate(fmt::format("a worker missed {} firings of triggers while it was paused; {}",
                           scheduler.missed_notices(), overload_remedy));
  }
}

void check_run_validity(RunResult& result, const Topology& topology) {
  for (const std::string& feature : topology.unsupported_features) result.invalidate(feature);
  for (const PortResult& port : result.ports) {
    if (port.shared) check_shared_port(port, result);
    if (port.abilities.peer_had_fewer_queues)
      result.invalidate(
          fmt::format("{} has {} queues and its peer had fewer, so nothing passed; give both the same number",
                      port.name, port.abilities.queues));
    if (port.losses.full_rings == 0) continue;
    result.invalidate(fmt::format(
        "{}: its ring was nearly full, and its driver cannot count the packets that it then loses; {}",
        port.name, overload_remedy));
  }
  // One cause can produce a warning for each of thousands of directions.
  constexpr std::size_t most_warnings = 20;
  const std::size_t earlier_warnings = result.warnings.size();
  for (const DirectionResult& direction : result.directions) {
    const std::string name = direction.name.text();
    check_pattern_results(direction, topology, result);
    const auto own_drops = [&](Drop reason, std::string_view why) {
      if (const std::uint64_t count = direction.accounts.dropped(reason); count != 0) {
        result.invalidate(fmt::format("{}: {} packets were dropped because {}", name, count, why));
      }
    };
    own_drops(
        Drop::memory,
        fmt::format("they found no room in the {} of memory; raise --memory, or set a lower rate or delay",
                    rounded_bytes(result.memory.budget)));
    own_drops(Drop::tx_full,
              "the outgoing port did not take them (tx_full); check that it is up, that its MTU "
              "fits, and that the link's rate is within its own");
    own_drops(Drop::rx_missed,
              "the incoming port could not hand them over (rx_missed); " + std::string(overload_remedy));
    own_drops(Drop::rx_error,
              "the NIC found them damaged or too long (rx_error); " + std::string(rx_error_remedy));
    own_drops(Drop::tx_error, "the NIC could not send them (tx_error); " + std::string(tx_error_remedy));
    if (const std::uint64_t count = direction.accounts.stray_fragments; count != 0) {
      result.warnings.push_back(
          fmt::format("{}: {} fragments came without their datagram's first before them, so no filter could "
                      "see their ports",
                      name, count));
    }
    if (const std::uint64_t count = direction.accounts.queue_cut; count != 0) {
      result.warnings.push_back(fmt::format(
          "{}: the default queue was shorter than one bdp for {} packets, since the {} of memory were "
          "nearly used up; raise --memory, or set queue",
          name, count, rounded_bytes(result.memory.budget)));
    }
    if (const std::uint64_t count = direction.accounts.dropped(Drop::mtu);
        count != 0 && topology.shaping_at(direction.index).too_big == TooBig::unset) {
      result.warnings.push_back(fmt::format(
          "{}: {} packets were dropped as longer than the link's mtu; raise mtu (--mtu) to let them through",
          name, count));
    }
  }
  warn_of_unmatched_rules(result);
  if (const std::size_t count = result.warnings.size() - earlier_warnings; count > most_warnings) {
    result.warnings.resize(earlier_warnings + most_warnings);
    result.warnings.push_back(
        fmt::format("and {} more such warnings; the directions' figures show which", count - most_warnings));
  }
}

}  // namespace linksmith::inline result
