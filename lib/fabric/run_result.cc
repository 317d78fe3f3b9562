#include "fabric/run_result.h"

#include <fmt/core.h>

#include "base/units.h"

namespace linksmith {
namespace {

void judge_patterns(const DirectionResult& direction, const Topology& topology,
                    std::vector<std::string>& warnings) {
  const std::vector<const PatternUse*> uses = topology.shaping_at(direction.index).all_patterns();
  for (std::size_t i = 0; i < direction.patterns.size(); ++i) {
    const PatternResult& pattern = direction.patterns[i];
    const std::string name = fmt::format("{}: pattern {}", direction.name.text(), uses[i]->name);
    if (pattern.flow_overflow != 0) {
      warnings.push_back(
          fmt::format("{}: {} packets were not counted, because its table of {} connections was full; raise "
                      "max_flows, or lower flow_timeout",
                      name, pattern.flow_overflow, uses[i]->max_flows));
    }
    if (pattern.bits_missed != 0)
      warnings.push_back(fmt::format("{}: {} bits lay past the end of their packets, and were not flipped",
                                     name, pattern.bits_missed));
  }
}

}  // namespace

void judge_run(RunResult& result, const Topology& topology, Duration max_lateness) {
  for (const PortResult& port : result.ports) {
    if (!port.shared || port.missed == 0) continue;
    result.spoil(fmt::format(
        "{}: {} packets were lost before the emulator could tell their links (rx_missed); offer less "
        "traffic, or give the worker an idle CPU with --cores",
        port.name, port.missed));
  }
  // One cause can spoil thousands of directions.
  constexpr std::size_t most_warnings = 20;
  const std::size_t earlier_warnings = result.warnings.size();
  for (const DirectionResult& direction : result.directions) {
    const std::string name = direction.name.text();
    judge_patterns(direction, topology, result.warnings);
    const auto own_drops = [&](Drop reason, std::string_view why) {
      if (const std::uint64_t count = direction.accounts.dropped(reason); count != 0) {
        result.spoil(fmt::format("{}: {} packets were dropped because {}", name, count, why));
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
              "the incoming port could not hand them over (rx_missed); offer less traffic, or "
              "give the worker an idle CPU with --cores");
    const Lateness& late = direction.lateness;
    if (late.p99 > max_lateness || late.max > max_lateness * lateness_peak_factor) {
      result.spoil(
          fmt::format("{}: the emulator ran late (99% of packets by up to {}, one by {}); offer less "
                      "traffic or set a lower rate, give the worker an idle CPU with --cores, or accept it "
                      "with --max-lateness",
                      name, rounded_time(to_seconds(late.p99)), rounded_time(to_seconds(late.max))));
    }
    if (const std::uint64_t count = direction.accounts.dropped(Drop::mtu); count != 0) {
      result.warnings.push_back(fmt::format(
          "{}: {} packets were dropped as longer than the link's mtu; raise mtu (--mtu) to let them through",
          name, count));
    }
  }
  if (const std::size_t count = result.warnings.size() - earlier_warnings; count > most_warnings) {
    result.warnings.resize(earlier_warnings + most_warnings);
    result.warnings.push_back(
        fmt::format("and {} more such warnings; the directions' figures show which", count - most_warnings));
  }
}

}  // namespace linksmith
