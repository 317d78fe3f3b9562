// Emulates a topology on in-process ports, with a tester attached to every interface. Needs no privilege.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "io/port/wire.h"
#include "runtime/emulator/resources.h"
#include "tools/verify/networks/frame_tester.h"

namespace linksmith::verify::inline networks {

// The worker and the tester run only during calls to this class's methods.
class InProcessNetwork final : public ProbeNetwork {
 public:
  // `topology` must outlive it.
  InProcessNetwork(const Topology& topology, bool verbose);

  TesterCapabilities capabilities() const override;
  const std::vector<End>& ends() const override { return ends_.ends; }
  std::vector<StreamResult> measure(std::span<const StreamPlan> plans) override;
  void rewind(std::span<const EndId> out_of, std::span<const EndId> into, Duration rest) override;
  void go_to(Duration time) override;

  // Takes the network down. Returns warnings about the emulator itself, which do not affect the verdict.
  std::vector<std::string> close();

 private:
  InProcessNetwork(const Topology& topology, const std::vector<Route>& routes, bool verbose);

  Worker& worker() const noexcept { return (*worker_set_)[0]; }
  void run_worker(Duration time);
  void retire_worker();

  const Topology& topology_;
  TopologyEnds ends_{topology_};
  Resources resources_;
  std::unique_ptr<Wire> wire_;
  FrameTester tester_;
  std::unique_ptr<WorkerSet> worker_set_;
  std::uint64_t memory_drops_ = 0;
};

}  // namespace linksmith::verify::inline networks
