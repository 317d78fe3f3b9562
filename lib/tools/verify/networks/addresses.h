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
  std::uint32_t host;  // index into the layout's hosts
  int interface = 0;
  std::uint32_t address = 0;
};

struct HostEnds {
  // One end for each attachment of the layout, in order. Interfaces that are on no link follow, except those
  // of a control network.
  std::vector<HostEnd> ends;
  std::vector<HostEnd> control;
  std::vector<std::string> notes;
};

// An interface is on a link if it has the address that the layout gives it. If that address was assigned
// automatically, a subnet that exactly the link's nodes share also matches. `interfaces` has an entry for
// each host with an agent; the ends of other hosts are out of reach. The control network consists of the
// interfaces in `ignored`, and of unmatched interfaces that carry the login session or the default route.
HostEnds find_host_ends(const Layout& layout,
                        const std::map<std::uint32_t, std::vector<HostInterface>>& interfaces,
                        const std::vector<std::string>& ignored);

}  // namespace linksmith::verify::inline networks
