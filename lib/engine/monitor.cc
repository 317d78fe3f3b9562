#include "engine/monitor.h"

#include <algorithm>

#include "base/machine.h"

namespace linksmith {
namespace {

// Many short errands hold up no frame for long.
template <class Visit>
void in_errands(Worker& worker, std::size_t count, std::size_t at_a_time, Visit visit) {
  for (std::size_t first = 0; first < count; first += at_a_time) {
    worker.errands().run([&](Time) {
      for (std::size_t i = first; i < std::min(count, first + at_a_time); ++i)
        visit(static_cast<std::uint32_t>(i));
    });
  }
}

}  // namespace

Monitor::Monitor(const Topology& topology, Emulator& emulator, LiveLinks& links)
    : topology_(topology),
      emulator_(emulator),
      links_(links),
      older_{machine_time(), std::vector<LaneState>(2 * topology.links.size()),
             std::vector(2 * topology.links.size(), std::make_shared<const Histogram>())},
      newer_(older_) {}

Monitor::Sample Monitor::sample() {
  Worker& worker = emulator_.worker();
  Sample taken = newer_;
  in_errands(worker, taken.lanes.size(), 128,
             [&](std::uint32_t index) { taken.lanes[index] = worker.state(index); });
  taken.time = machine_time();
  std::vector<std::pair<std::uint32_t, std::shared_ptr<Histogram>>> active;
  for (std::uint32_t index = 0; index < taken.lanes.size(); ++index) {
    if (taken.lanes[index].accounts.sent != newer_.lanes[index].accounts.sent)
      taken.lateness[index] = active.emplace_back(index, std::make_shared<Histogram>()).second;
  }
  in_errands(worker, active.size(), 8,
             [&](std::uint32_t i) { *active[i].second = worker.lateness(active[i].first); });
  return taken;
}

void Monitor::tick(Time now) {
  const std::scoped_lock lock(mutex_);
  if (now >= newer_.time + std::chrono::seconds(1)) older_ = std::exchange(newer_, sample());
}

LiveStats Monitor::stats() {
  const std::vector<Conditions> keys = links_.keys();
  const std::scoped_lock lock(mutex_);
  const Sample now = sample();
  LiveStats stats{.window = now.time - older_.time};
  stats.totals.duration = now.time - links_.began();
  stats.totals.memory.budget = emulator_.resources().budget();
  const std::vector<LinkDirection> directions = topology_.directions();
  for (std::uint32_t index = 0; index < directions.size(); ++index) {
    const Accounts& accounts = now.lanes[index].accounts;
    const Accounts& before = older_.lanes[index].accounts;
    const Histogram& lateness = *now.lateness[index];
    stats.totals.directions.push_back({directions[index].name(), accounts, lateness_in(lateness), index});
    stats.directions.push_back(
        {keys[index],
         now.lanes[index].queued,
         {accounts.sent - before.sent, accounts.sent_bytes - before.sent_bytes},
         accounts.sent == before.sent ? Lateness{} : lateness_in(lateness.since(*older_.lateness[index]))});
  }
  emulator_.judge(stats.totals, topology_);
  return stats;
}

}  // namespace linksmith
