// Sends and receives probe streams as raw Ethernet frames on ports, with a sender task and a receiver task.
#pragma once

#include <span>
#include <vector>

#include "io/probe/probe_network.h"
#include "io/tester/probe_tasks.h"
#include "model/topology/topology.h"

namespace linksmith::verify::inline networks {

// One end for each interface of a topology, in the order of their outgoing directions.
struct TopologyEnds {
  explicit TopologyEnds(const Topology& topology);

  std::vector<End> ends;
  std::vector<std::uint32_t> directions;  // by end
  std::vector<EndId> on_lans;
};

class FrameTester {
 public:
  // `endpoints` is indexed by end. The ports and the pool must outlive the tester.
  FrameTester(std::vector<Endpoint> endpoints, const MbufPool& pool,
              Duration least_pause = PauseLog::usual_least);

  // Sends a frame from each end, so that switches learn its MAC address and do not flood its probes.
  void announce(std::span<const EndId> ends) const;
  // The tasks, including `worker` if it is not null, run only during this call.
  std::vector<StreamResult> measure(std::span<const StreamPlan> plans, std::span<const unsigned> cpus,
                                    PollTask* worker);

 private:
  std::vector<Endpoint> endpoints_;
  const MbufPool& pool_;
  Duration least_pause_;
  std::uint32_t next_id_;
};

}  // namespace linksmith::verify::inline networks
