#include "fabric/run_result.h"

#include <fmt/core.h>

#include "base/units.h"

namespace linksmith {

void judge_run(RunResult& result, Duration max_lateness) {
  for (const DirectionResult& direction : result.directions) {
    const std::string name = direction.name.text();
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
                      "traffic, give the worker an idle CPU with --cores, or accept it with --max-lateness",
                      name, rounded_time(to_seconds(late.p99)), rounded_time(to_seconds(late.max))));
    }
    if (const std::uint64_t count = direction.accounts.dropped(Drop::mtu); count != 0) {
      result.warnings.push_back(fmt::format(
          "{}: {} packets were dropped as longer than the link's mtu; raise mtu (--mtu) to let them through",
          name, count));
    }
  }
}

}  // namespace linksmith
