#include "runtime/emulator/runnable.h"

#include <fmt/format.h>

#include "core/units.h"
#include "io/port/eal.h"
#include "model/wiring.h"
#include "runtime/emulator/memory_plan.h"
#include "runtime/emulator/routes.h"
#include "runtime/lab/lab_plan.h"

namespace linksmith::inline emulator {

void check_runnable(const Topology& topology) {
  std::vector<DirectionSettings> settings = settings_for(topology);
  std::vector<InterfaceMtu> mtus;
  mtus.reserve(settings.size());
  for (DirectionSettings& own : settings) own.use_usual_mtu(default_mtu);
  for (const DirectionSettings& own : settings)
    mtus.push_back({std::max(*own.shaping.mtu, *settings[own.index ^ 1U].shaping.mtu), own.largest_mtu()});
  check_lab(topology, lay_out(topology), mtus);
  if (topology.dataplane.eal) check_eal_arguments(*topology.dataplane.eal);

  const CpuLayout ample{topology.dataplane.cores ? topology.dataplane.cores->value : std::vector<unsigned>(1),
                        false};
  plan_workers(topology, settings, ample);

  if (topology.dataplane.memory) return;
  const std::vector<Route> routes = routes_for(topology, std::move(settings));
  for (std::size_t first = 0; first < routes.size(); first += 2) {
    const std::uint64_t need = link_need(std::span(routes).subspan(first, 2));
    if (need <= ChunkPool::largest) continue;
    const Link& link = topology.links[first / 2];
    throw InputError(
        link.place,
        fmt::format("the link '{}' needs {} to hold its rate times its delay and its queues, and a run "
                    "has at most {}; lower one of them, or give 'memory' if it will not run full",
                    link.id(), rounded_bytes(need), rounded_bytes(ChunkPool::largest)));
  }
}

}  // namespace linksmith::inline emulator
