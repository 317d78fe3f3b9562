// The one or two ports of a tester, open and with their links up, and the CPUs that serve them.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runtime/emulator/port_plan.h"

namespace linksmith::inline tester_run {

// A link between the ports, with an mtu that suits frames of this length.
Topology tester_topology(const std::vector<std::string>& ports, std::uint32_t longest_frame);

class TesterPorts {
 public:
  // Throws a RunError if a port gets no link.
  TesterPorts(const Topology& topology, bool verbose);

  std::size_t size() const noexcept { return ports_.size(); }
  Port& operator[](std::size_t index) const noexcept { return *ports_[index]; }
  const PortPlan::NamedPort& named(std::size_t index) const noexcept { return plan_.ports()[index]; }
  // No port receives into it.
  const MbufPool& sending_pool() const noexcept { return resources_.mbufs(1); }
  // They share a CPU unless there are two.
  std::vector<ThreadConfig> thread_configs(const std::vector<PollTask*>& receivers,
                                           const std::vector<PollTask*>& senders) const;

 private:
  PortPlan plan_;
  std::vector<unsigned> cpus_;  // the receivers', and then the senders' if they have one to themselves
  WorkerPlan placements_;
  Resources resources_;
  std::vector<std::unique_ptr<Port>> ports_;
};

}  // namespace linksmith::inline tester_run
