#include "engine/resources.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/machine.h"
#include "fabric/wiring.h"

namespace linksmith {
namespace {

std::size_t longest_frame_on(std::span<const Route> routes) {
  std::uint32_t mtu = default_mtu;
  for (const Route& route : routes) mtu = std::max(mtu, route.settings.largest_mtu());
  return longest_frame(mtu);
}

MemoryLimits limits_for(const DataplaneOptions& options, const ResourceNeeds& needs, std::size_t longest) {
  const std::uint64_t available = available_memory();
  return {options.memory, available, std::min(needs.shared_memory, available / 2),
          MbufPool::footprint(longest)};
}

}  // namespace

std::vector<unsigned> chosen_cpus(const DataplaneOptions& options) {
  std::vector<unsigned> allowed = allowed_cpus();
  if (!options.cores) return allowed;
  for (const unsigned cpu : options.cores->value) {
    if (!std::ranges::binary_search(allowed, cpu)) {
      throw InputError(options.cores->place, fmt::format("CPU {} is not available; this process may use {}",
                                                         cpu, fmt::join(allowed, ",")));
    }
  }
  return options.cores->value;
}

std::vector<Route> routes_for(const Topology& topology, std::span<const Taps> taps) {
  const std::vector<LinkDirection> directions = topology.directions();
  std::vector<Route> routes;
  for (DirectionSettings& settings : settings_for(topology, taps)) {
    settings.shaping.mtu = settings.shaping.mtu.value_or(default_mtu);
    routes.push_back({directions[settings.index].name(), std::move(settings), {}, {}});
  }
  return routes;
}

Resources::Resources(const DataplaneOptions& options, std::span<const Route> routes,
                     const ResourceNeeds& needs)
    : cpus_(chosen_cpus(options)),
      longest_frame_(longest_frame_on(routes)),
      plan_(plan_memory(routes, limits_for(options, needs, longest_frame_))),
      mbuf_count_(MbufPool::working_count + needs.port_mbufs + plan_.held_mbufs),
      // Twice the pool: DPDK's memory cannot grow without huge pages, and what it leaves unused costs
      // nothing.
      eal_({cpus_.back(), 2 * MbufPool::footprint(longest_frame_) * mbuf_count_, needs.pci_devices,
            options.eal.value_or(Placed<std::vector<std::string>>{}), needs.verbose}),
      mbufs_(mbuf_count_, longest_frame_, !needs.pci_devices.empty()),
      chunks_(plan_.chunk_bytes) {}

std::unique_ptr<Worker> Resources::make_worker(std::span<const Route> routes) {
  if (!std::exchange(touched_, true)) chunks_.touch();
  return linksmith::make_worker(routes, chunks_, mbufs_, plan_.held_mbufs);
}

MemoryUse Resources::memory_use(const Worker& worker) const noexcept {
  return {plan_.budget, chunks_.peak_bytes() + worker.peak_held_mbufs() * MbufPool::footprint(longest_frame_),
          0};
}

}  // namespace linksmith
