#include "engine/resources.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/machine.h"
#include "base/units.h"
#include "fabric/wiring.h"
#include "shape/memory_need.h"

namespace linksmith {
namespace {

std::size_t longest_frame_on(std::span<const Route> routes) {
  std::uint32_t mtu = default_mtu;
  for (const Route& route : routes) mtu = std::max(mtu, route.settings.largest_mtu());
  return longest_frame(mtu);
}

MemoryLimits limits_for(const DataplaneOptions& options, const ResourceNeeds& needs, std::size_t longest) {
  const std::uint64_t available = available_memory();
  MemoryLimits limits{options.memory, available, std::min(needs.shared_memory, available / 2),
                      MbufPool::footprint(longest)};
  // Beside the kernel's work on a frame, packing it costs little.
  if (needs.most_offered.limited()) limits.most_held_bytes = 32 * mebibyte;
  return limits;
}

std::uint64_t likely_use(std::span<const Route> routes, BitRate most_offered) {
  if (!most_offered.limited()) return unbounded;
  Duration longest{};
  for (const Route& route : routes) longest = std::max(longest, Envelope(route.settings).longest_stay());
  return std::min(16 * mebibyte + bytes_in(most_offered, longest), 128 * mebibyte);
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

std::vector<Route> routes_for(const Topology& topology) {
  std::vector<DirectionSettings> all = settings_for(topology);
  for (DirectionSettings& settings : all) settings.use_usual_mtu(default_mtu);
  return routes_for(topology, std::move(all));
}

std::vector<Route> routes_for(const Topology& topology, std::vector<DirectionSettings> settings) {
  const std::vector<LinkDirection> directions = topology.directions();
  std::vector<Route> routes;
  routes.reserve(settings.size());
  for (DirectionSettings& own : settings)
    routes.push_back({directions[own.index].name(), std::move(own), {}, {}});
  return routes;
}

void join_routes(const Topology& topology, std::span<const Endpoint> inlets, std::span<Route> routes) {
  std::map<std::string, std::uint32_t> lans;
  for (std::uint32_t index = 0; index < routes.size(); ++index) {
    const Link& link = topology.links[index / 2];
    const bool from_switch = index % 2 == link.node_count();
    routes[index].in = routes[index ^ 1U].out =
        from_switch ? Endpoint{nullptr, lans.emplace(link.name, lans.size()).first->second} : inlets[index];
  }
}

Resources::Resources(const DataplaneOptions& options, std::span<const Route> routes,
                     const ResourceNeeds& needs)
    : cpus_(chosen_cpus(options)),
      longest_frame_(longest_frame_on(routes)),
      limits_(limits_for(options, needs, longest_frame_)),
      plan_(plan_memory(routes, limits_)),
      to_touch_(
          std::min(plan_.chunk_bytes / Chunk::size * Chunk::size, likely_use(routes, needs.most_offered))),
      mbuf_count_(MbufPool::working_count + needs.port_mbufs + plan_.held_mbufs),
      // Twice the pool: DPDK's memory cannot grow without huge pages, and what it leaves unused costs
      // nothing.
      eal_({cpus_.back(), 2 * MbufPool::footprint(longest_frame_) * mbuf_count_, needs.pci_devices,
            options.eal.value_or(Placed<std::vector<std::string>>{}), needs.verbose}),
      mbufs_(mbuf_count_, longest_frame_, MbufPool::Backing::own, -1),
      chunks_(plan_.chunk_bytes, limits_.given ? 0 : limits_.available),
      touches_all_(!needs.most_offered.limited()) {}

std::unique_ptr<Worker> Resources::make_worker(std::span<const Route> routes) {
  chunks_.touch(0, std::exchange(to_touch_, 0));
  return linksmith::make_worker(routes, chunks_, mbufs_, plan_.held_mbufs);
}

std::uint64_t Resources::make_room(const Topology& topology, const std::vector<DirectionSettings>& before,
                                   std::span<const Revision> revisions, Worker& worker) {
  std::uint64_t in_use = 0;
  std::vector<std::uint64_t> in_flight(revisions.size());
  worker.errands().run([&](Time) {
    in_use = chunks_.bytes_in_use();
    for (std::size_t i = 0; i < revisions.size(); ++i)
      in_flight[i] = worker.state(revisions[i].settings.index).accounts.in_flight;
  });
  std::vector<Route> routes = routes_for(topology, before);
  const std::uint64_t offered = plan_.chunk_bytes + grown_;
  std::map<std::size_t, std::uint64_t> needs_before;  // by link
  for (std::size_t i = 0; i < revisions.size(); ++i) {
    const std::uint32_t index = revisions[i].settings.index;
    needs_before.emplace(index / 2, link_need(std::span(routes).subspan(index & ~1U, 2)));
    DirectionSettings& settings = routes[index].settings = revisions[i].settings;
    // Order is kept, so new frames may wait as long as those that are in flight.
    if (in_flight[i] != 0)
      settings.shaping.delay = std::max(settings.shaping.delay, before[index].shaping.delay);
  }
  const MemoryPlan plan = plan_memory(routes, limits_);
  if (!limits_.given) {
    const std::uint64_t most = std::min(limits_.available, ChunkPool::largest);
    const std::uint64_t wanted =
        std::max(offered, std::min(plan.chunk_bytes + in_use, most)) / Chunk::size * Chunk::size;
    if (wanted > offered && wanted - offered > available_memory() / 10 * 9)
      throw RunError(fmt::format("the change needs {} more memory, and the machine has {} free",
                                 rounded_bytes(wanted - offered), rounded_bytes(available_memory())));
    if (touches_all_) chunks_.touch(offered / Chunk::size * Chunk::size, wanted);
    return wanted;
  }
  for (const auto& [link, need_before] : needs_before) {
    if (const std::uint64_t need = link_need(std::span(routes).subspan(2 * link, 2));
        need > std::max(need_before, offered)) {
      throw RunError(
          fmt::format("the link '{}' would need {} to hold its rate times its delay and its queues, and the "
                      "run's memory of {} has {} for that",
                      topology.links[link].id(), rounded_bytes(need), rounded_bytes(plan_.budget),
                      rounded_bytes(offered)));
    }
  }
  return offered;
}

void Resources::grow_to(std::uint64_t chunk_bytes) noexcept {
  chunks_.grow_to(chunk_bytes);
  grown_ = std::max(chunk_bytes, plan_.chunk_bytes + grown_) - plan_.chunk_bytes;
}

MemoryUse Resources::memory_use(const Worker& worker) const noexcept {
  return {budget(), chunks_.peak_bytes() + worker.peak_held_mbufs() * MbufPool::footprint(longest_frame_), 0};
}

}  // namespace linksmith
