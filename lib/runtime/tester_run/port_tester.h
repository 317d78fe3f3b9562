// Runs a benchmark's trials between ports, on the generator and stats tasks.
#pragma once

#include <functional>
#include <memory>

#include "io/traffic/offer.h"
#include "model/topology/topology.h"

namespace linksmith::inline tester_run {

// The topology is a tester_topology(). `tick` is called a few times a second during a trial. Throws an Error
// for a port that cannot be used, or gets no link.
std::unique_ptr<TrafficTester> open_port_tester(const Topology& topology, bool verbose,
                                                std::function<void()> tick);

}  // namespace linksmith::inline tester_run
