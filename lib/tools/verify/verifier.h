// Measures a network and compares it with its topology. The network is observed only through probes.
#pragma once

#include <vector>

#include "io/probe/probe_network.h"
#include "model/topology/topology.h"
#include "tools/verify/rounds.h"
#include "tools/verify/settings.h"

namespace linksmith::verify {

// The expected network, as parsed by both readers of the topology file.
class Expectation {
 public:
  // May fork, so the process must have no other thread.
  explicit Expectation(Topology topology);

  const Topology& topology() const noexcept { return topology_; }
  // Checks that report a disagreement between the readers, or a file that the second reader cannot read. If
  // one has failed, no probe should be sent.
  const std::vector<Check>& reader_checks() const noexcept { return reader_checks_; }
  bool readers_agree() const { return overall_verdict(reader_checks_) != Verdict::fail; }

 private:
  Topology topology_;
  std::vector<Check> reader_checks_;
};

// Returns the checks of each path, followed by those of routing and isolation. `built` is the topology from
// which linksmith built the network, if it did; its schedule only adds times at which to check.
std::vector<Check> verify(const Expectation& expected, ProbeNetwork& network,
                          const VerifySettings& verify_settings, const Progress& progress,
                          const Topology* built = nullptr);

}  // namespace linksmith::verify
