#include "runtime/control/monitor.h"

#include <algorithm>
#include <numeric>

#include "core/machine.h"

namespace linksmith::inline control {

Monitor::Monitor(Emulator& emulator, LiveLinks& links)
    : emulator_(emulator), links_(links), older_{machine_time()}, newer_(older_) {}

void Monitor::Sample::resize(std::size_t directions) {
  lanes.resize(directions);
  lateness.resize(directions, std::make_shared<const LatenessHistograms>());
  rule_bytes.resize(directions);
}

Monitor::Sample Monitor::sample() {
  for (Sample* const earlier : {&older_, &newer_}) earlier->resize(2 * links_.latest().links.size());
  emulator_.count_losses();
  WorkerSet& worker_set = emulator_.worker_set();
  Sample taken = newer_;
  std::vector<std::uint32_t> directions(taken.lanes.size());
  std::iota(directions.begin(), directions.end(), 0U);
  std::ranges::fill(taken.lanes, DirectionCounters{});
  worker_set.visit(
      directions,
      [&](Worker& worker, std::uint32_t index, Time) { taken.lanes[index] += worker.state(index); }, 128);
  taken.time = machine_time();
  std::erase_if(directions, [&](std::uint32_t index) {
    return taken.lanes[index].accounts.sent == newer_.lanes[index].accounts.sent;
  });
  std::vector<std::shared_ptr<LatenessHistograms>> fresh(taken.lanes.size());
  for (const std::uint32_t index : directions) {
    taken.lateness[index] = fresh[index] = std::make_shared<LatenessHistograms>();
    taken.rule_bytes[index].clear();
  }
  worker_set.visit(
      directions,
      [&](Worker& worker, std::uint32_t index, Time) {
        worker.add_lateness(index, *fresh[index]);
        const std::vector<std::uint64_t> own = worker.sent_bytes_by_rule(index);
        std::vector<std::uint64_t>& all = taken.rule_bytes[index];
        all.resize(std::max(all.size(), own.size()));
        std::ranges::transform(own, all, all.begin(), std::plus());
      },
      8);
  return taken;
}

void Monitor::tick(Time now) {
  const auto lock = links_.hold();
  if (now >= newer_.time + std::chrono::seconds(1)) older_ = std::exchange(newer_, sample());
}

void Monitor::set_faults(std::vector<std::string> faults) {
  const auto lock = links_.hold();
  faults_ = std::move(faults);
}

LiveStats Monitor::stats() {
  const auto lock = links_.hold();
  const std::vector<Conditions> keys = links_.keys();
  const Topology& topology = links_.latest();
  const Sample now = sample();
  LiveStats stats{.window = now.time - older_.time};
  stats.totals.duration = now.time - links_.began();
  stats.totals.memory.budget = emulator_.resources().budget();
  const std::vector<LinkDirection> directions = topology.directions();
  for (std::uint32_t index = 0; index < directions.size(); ++index) {
    const Accounts& accounts = now.lanes[index].accounts;
    const Accounts& before = older_.lanes[index].accounts;
    const LatenessHistograms& lateness = *now.lateness[index];
    stats.totals.directions.push_back({directions[index].name(), {}, lateness.figures(), index});
    stats.directions.push_back(
        {keys[index],
         now.lanes[index].queued,
         {accounts.sent - before.sent, accounts.sent_bytes - before.sent_bytes},
         accounts.sent == before.sent ? Lateness{} : lateness.figures_since(*older_.lateness[index]),
         now.rule_bytes[index]});
    std::vector<std::uint64_t>& bytes = stats.directions.back().rule_bytes;
    // A rule's count falls when one in it is removed.
    std::ranges::transform(bytes, older_.rule_bytes[index], bytes.begin(),
                           [](auto later, auto earlier) { return later - std::min(later, earlier); });
  }
  std::vector<std::uint32_t> all(directions.size());
  std::iota(all.begin(), all.end(), 0U);
  constexpr std::size_t at_a_time = 16;
  for (std::size_t first = 0; first < all.size(); first += at_a_time) {
    const auto some = std::span(all).subspan(first, std::min(at_a_time, all.size() - first));
    std::array<TransitTimes, at_a_time> transits;
    emulator_.worker_set().visit(some, [&](Worker& worker, std::uint32_t index, Time) {
      stats.totals.directions[index].accounts += worker.state(index).accounts;  // at one time with its rules'
      transits[index - first] += worker.transit(index);
      add_shard(stats.totals.directions[index].rules, worker.rule_results(index));
    });
    for (const std::uint32_t index : some)
      stats.totals.directions[index].transit = transits[index - first].figures();
  }
  emulator_.judge(stats.totals, topology);
  Selection present;
  for (const std::uint32_t index : all) {
    if (!topology.links[index / 2].is_removed) present[index];
  }
  if (present.size() != all.size()) stats.keep_only(present);
  for (const std::string& fault : faults_) stats.totals.invalidate(fault);
  return stats;
}

}  // namespace linksmith::inline control
