// Shortest paths through a topology, and what is derived from them: routes, /etc/hosts and TCP buffer sizes.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "link/settings.h"
#include "model/topology/layout.h"

namespace linksmith::inline lab {

// In every function, `layout` must be the layout of `topology`.

// Each host's routes, in the order in which to add them. Hosts outside a NAT get no route to its inside.
std::vector<std::vector<IpRoute>> routes_of(const Topology& topology, const Layout& layout);

// For each host, the interface at which the shortest path from `from` ends. Null for a host without
// interfaces.
std::vector<const Attachment*> nearest_attachments(const Topology& topology, const Layout& layout,
                                                   std::uint32_t from);

// The text of a host's /etc/hosts. It names each node as NODE, and each interface as NODE-LINK.
std::string hosts_file(const Topology& topology, const Layout& layout, std::uint32_t host);

// The highest rate, delay and queue size that a direction can reach during a run.
struct Capacity {
  explicit Capacity(const DirectionSettings& settings);

  BitRate rate;
  Duration delay;
  std::uint64_t queue_bytes;
};

// Each host's TCP buffer size in bytes: enough for one connection to fill any of the host's paths.
// `capacities` is indexed by direction.
std::vector<std::uint64_t> tcp_buffer_sizes(const Topology& topology, const Layout& layout,
                                            std::span<const Capacity> capacities);

// The rate assumed for a link without a rate limit. It exceeds what a worker can forward between namespaces.
inline constexpr BitRate fastest_lab_rate{10'000'000'000};

}  // namespace linksmith::inline lab
