// A topology built on an in-process wire, with a tester at the other end. Needs no privilege.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "dataplane/tester.h"
#include "dataplane/wire.h"
#include "engine/resources.h"
#include "probe/stream.h"

namespace linksmith {

// The roles run only during measure(). A path that the topology lacks leads nowhere.
class InProcessNetwork final : public ProbeNetwork {
 public:
  InProcessNetwork(const Topology& topology, bool verbose);

  double reach() const override;
  void rewind() override;
  std::vector<StreamResult> measure(std::span<const StreamPlan> plans) override;

  // Takes the network down, and returns warnings about the emulator itself. They play no part in a verdict.
  std::vector<std::string> close();

 private:
  // Until every stream has finished.
  std::vector<Pause> run_roles(StreamSet& set);
  void retire_worker();

  std::vector<Route> routes_;
  Resources resources_;
  std::unique_ptr<Wire> wire_;
  std::unique_ptr<Worker> worker_;
  std::map<DirectionName, std::uint32_t> channels_;
  std::uint32_t next_stream_ = 0;
  std::uint64_t memory_drops_ = 0;
};

}  // namespace linksmith
