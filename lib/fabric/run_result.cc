#include "fabric/run_result.h"

#include <fmt/core.h>

#include <algorithm>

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

constexpr std::string_view overload_remedy =
    "offer less traffic, or give the worker an idle CPU with --cores";
constexpr std::string_view rx_error_remedy = "check the cable, and that the link's mtu fits them";
constexpr std::string_view tx_error_remedy = "check the cable, and the speed and duplex of both ends";

void judge_shared_port(const PortResult& port, RunResult& result) {
  const auto lost = [&](std::uint64_t count, std::string_view how, std::string_view remedy) {
    if (count != 0) result.spoil(fmt::format("{}: {} packets {}; {}", port.name, count, how, remedy));
  };
  lost(port.losses.missed, "were lost before the emulator could tell their links (rx_missed)",
       overload_remedy);
  lost(port.losses.rx_errors, "came damaged or too long (rx_error)", rx_error_remedy);
  lost(port.losses.tx_errors, "could not be sent (tx_error)", tx_error_remedy);
}

}  // namespace

void RunResult::note_firings(const Conductor& conductor) {
  const auto added = first_firings.insert(first_firings.end(), conductor.first_firings().begin(),
                                          conductor.first_firings().end());
  if (added != first_firings.begin()) std::ranges::stable_sort(first_firings, {}, &Firing::time);
  first_firings.resize(std::min(first_firings.size(), Conductor::most_firings_kept));
  firing_count += conductor.firing_count();
}

void judge_run(RunResult& result, const Topology& topology, Duration max_lateness) {
  for (const PortResult& port : result.ports) {
    if (port.shared) judge_shared_port(port, result);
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
              "the incoming port could not hand them over (rx_missed); " + std::string(overload_remedy));
    own_drops(Drop::rx_error,
              "the NIC found them damaged or too long (rx_error); " + std::string(rx_error_remedy));
    own_drops(Drop::tx_error, "the NIC could not send them (tx_error); " + std::string(tx_error_remedy));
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
