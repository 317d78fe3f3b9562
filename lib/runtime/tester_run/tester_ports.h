// Opens a tester's one or two ports, waits for their links, and chooses the CPUs that poll them.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runtime/emulator/port_plan.h"

namespace linksmith::inline tester_run {

// A topology with one link between the ports, whose MTU allows frames of `longest_frame` bytes.
Topology tester_topology(const std::vector<std::string>& ports, std::uint32_t longest_frame);

class TesterPorts {
 public:
  // Throws a RunError if a port's link does not come up.
  TesterPorts(const Topology& topology, bool verbose);

  std::size_t size() const noexcept { return ports_.size(); }
  Port& operator[](std::size_t index) const noexcept { return *ports_[index]; }
  const PortPlan::NamedPort& named(std::size_t index) const noexcept { return plan_.ports()[index]; }
  // The pool for outgoing frames. No port receives into it.
  const MbufPool& sending_pool() const noexcept { return resources_.mbufs(1); }
  // The receivers and the senders share one thread, unless the tester has two CPUs.
  std::vector<ThreadConfig> thread_configs(const std::vector<PollTask*>& receivers,
                                           const std::vector<PollTask*>& senders) const;

 private:
  PortPlan plan_;
  std::vector<unsigned> cpus_;  // the receivers' CPU, then the senders' if they have their own
  WorkerPlan placements_;
  Resources resources_;
  std::vector<std::unique_ptr<Port>> ports_;
};

}  // namespace linksmith::inline tester_run
