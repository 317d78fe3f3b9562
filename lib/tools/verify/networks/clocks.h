// Estimates the offsets between the agents' clocks. Each clock is read over its agent's control channel,
// whose RTT bounds the error even if the path is asymmetric. The network under test is not used.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/probe/stream.h"
#include "runtime/agent_client/agent_pool.h"

namespace linksmith::verify::inline networks {

class AgentClocks {
 public:
  // `names` has each agent's clock_name().
  AgentClocks(AgentPool& pool, const std::vector<std::string>& names);

  std::size_t count() const noexcept;
  // Reads these agents' clocks again, unless they all share one clock.
  void read(std::span<const std::size_t> agents);
  // Converts the arrival times to the sender's clock.
  void align(StreamResult& result, std::size_t sender, std::size_t receiver) const;

 private:
  struct Reading {
    Time taken;
    Duration offset{};  // from this machine's clock
    Duration error = Duration::max() / 4;
  };

  Reading reading_of(std::size_t agent);

  AgentPool& pool_;
  std::vector<std::size_t> clock_owners_;  // by agent: the first agent that has the same clock
  std::vector<Reading> readings_;          // by clock owner
};

}  // namespace linksmith::verify::inline networks
