// Runs streams of whole frames through ports, on the sender and receiver tasks.
#pragma once

#include <span>
#include <vector>

#include "io/probe/probe_network.h"
#include "io/tester/probe_tasks.h"
#include "model/topology/topology.h"

namespace linksmith::verify::inline networks {

// An end for each of a topology's interfaces, in the order of the directions that leave by them.
struct TopologyEnds {
  explicit TopologyEnds(const Topology& topology);

  std::vector<End> ends;
  std::vector<std::uint32_t> directions;  // by end
  std::vector<EndId> on_lans;
};

class FrameTester {
 public:
  // `endpoints` is by end. The ports and the pool must outlive it.
  FrameTester(std::vector<Endpoint> endpoints, const MbufPool& pool,
              Duration least_pause = PauseLog::usual_least);

  // So that no switch floods their probes to other ends.
  void announce(std::span<const EndId> ends) const;
  // The tasks run only meanwhile, `worker` among them if it is not null.
  std::vector<StreamResult> measure(std::span<const StreamPlan> plans, std::span<const unsigned> cpus,
                                    PollTask* worker);

 private:
  std::vector<Endpoint> endpoints_;
  const MbufPool& pool_;
  Duration least_pause_;
  std::uint32_t next_id_;
};

}  // namespace linksmith::verify::inline networks
