// A TrafficTester that runs a benchmark's trials on real ports, with the tasks of stream_tasks.h.
#pragma once

#include <functional>
#include <memory>

#include "io/traffic/trial.h"
#include "model/topology/topology.h"

namespace linksmith::inline tester_run {

// `topology` must come from tester_topology(). `tick` is called a few times a second during a trial. Throws
// an Error if a port cannot be used or its link does not come up.
std::unique_ptr<TrafficTester> open_port_tester(const Topology& topology, bool verbose,
                                                std::function<void()> tick);

}  // namespace linksmith::inline tester_run
