// Finds which interface of each real host is on which link of a topology.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "io/probe/probe_network.h"
#include "model/topology/layout.h"
#include "runtime/agent/host.h"

namespace linksmith::verify::inline networks {

struct HostEnd {
  End end;
  std::uint32_t host;  // in the layout
  int interface = 0;
  std::uint32_t address = 0;
};

struct HostEnds {
  // One for each attachment, in order. Then the interfaces that are on no link, but for those of a control
  // network.
  std::vector<HostEnd> ends;
  std::vector<HostEnd> control;
  std::vector<std::string> notes;
};

// An interface is on a link if it has the address that the layout gives. Where that is only an automatic one,
// a subnet that exactly the link's nodes share will do. `interfaces` is by host, for those that have an
// agent; the ends of the others are out of reach. The interfaces named in `ignored` are of a control network,
// as are those with the login or the default route that are on no link.
HostEnds find_host_ends(const Layout& layout,
                        const std::map<std::uint32_t, std::vector<HostInterface>>& interfaces,
                        const std::vector<std::string>& ignored);

}  // namespace linksmith::verify::inline networks
