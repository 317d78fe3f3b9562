// An external network, with the tester attached to the topology's ports in place of its nodes.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/emulator/port_plan.h"
#include "tools/verify/networks/frame_tester.h"

namespace linksmith::verify::inline networks {

class PortNetwork final : public ProbeNetwork {
 public:
  // Waits a limited time for carrier on the ports.
  PortNetwork(const Topology& topology, Duration latency_tolerance, bool verbose);

  TesterCapabilities capabilities() const override;
  const std::vector<End>& ends() const override { return ends_.ends; }
  std::vector<StreamResult> measure(std::span<const StreamPlan> plans) override;

 private:
  PortPlan plan_;
  TopologyEnds ends_;
  WorkerPlan placement_;
  Resources resources_;
  std::vector<std::unique_ptr<Port>> ports_;
  std::optional<FrameTester> tester_;
};

}  // namespace linksmith::verify::inline networks
