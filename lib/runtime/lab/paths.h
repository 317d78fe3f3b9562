// The cheapest paths through a topology, and what follows from them: routes, names and the sizes of TCP's
// buffers.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "link/settings.h"
#include "model/topology/layout.h"

namespace linksmith::inline lab {

// `layout` is that of `topology` in all of these.

// By host, in the order in which they must be added. Nothing behind a NAT is routed from its outside.
std::vector<std::vector<IpRoute>> routes_of(const Topology& topology, const Layout& layout);

// The address at which `from` reaches each host: that of the interface at the end of the path. Null for a
// host that has none.
std::vector<const Attachment*> nearest_attachments(const Topology& topology, const Layout& layout,
                                                   std::uint32_t from);

// The text of a host's /etc/hosts. It has each NODE, and NODE-LINK for each interface.
std::string hosts_file(const Topology& topology, const Layout& layout, std::uint32_t host);

// The most that a direction can come to, as TCP sees it.
struct Capacity {
  explicit Capacity(const DirectionSettings& settings);

  BitRate rate;
  Duration delay;
  std::uint64_t queue_bytes;
};

// By host: enough for one connection to fill any of its paths. `capacities` is by direction.
std::vector<std::uint64_t> tcp_buffer_sizes(const Topology& topology, const Layout& layout,
                                            std::span<const Capacity> capacities);

// More than a worker can pass between namespaces. It stands in where a link has no rate.
inline constexpr BitRate fastest_lab_rate{10'000'000'000};

}  // namespace linksmith::inline lab
