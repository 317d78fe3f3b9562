// Measures a network against its description. It sees the network only through probes.
#pragma once

#include <vector>

#include "io/probe/probe_network.h"
#include "model/topology/topology.h"
#include "tools/verify/rounds.h"
#include "tools/verify/standards.h"

namespace linksmith::verify {

// What a network should be, by two readers of its file.
class Expectation {
 public:
  // It may fork, so the process should have no other thread.
  explicit Expectation(Topology topology);

  const Topology& topology() const noexcept { return topology_; }
  // Where the readers disagree, or the second could not read. If one has failed, nothing should be probed.
  const std::vector<Check>& objections() const noexcept { return objections_; }
  bool stands() const { return overall_verdict(objections_) != Verdict::fail; }

 private:
  Topology topology_;
  std::vector<Check> objections_;
};

// The checks of each path in turn, and then those of routing and isolation. `built` is what the network was
// made from, if linksmith made it: its schedule only adds times at which to look.
std::vector<Check> verify(const Expectation& expected, ProbeNetwork& network, const Standards& standards,
                          const Progress& progress, const Topology* built = nullptr);

}  // namespace linksmith::verify
