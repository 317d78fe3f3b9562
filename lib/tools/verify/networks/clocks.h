// How the agents' clocks stand to each other. Each is read over its control channel, and that round trip
// bounds the error, however unequal its two ways are. The network under test plays no part.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/probe/stream.h"
#include "runtime/agent_client/agent_pool.h"

namespace linksmith::verify::inline networks {

class AgentClocks {
 public:
  // `names` are the agents' clock_name()s.
  AgentClocks(AgentPool& pool, const std::vector<std::string>& names);

  std::size_t count() const noexcept;
  // Reads the clocks of these agents again, unless they are all one.
  void read(std::span<const std::size_t> agents);
  // Puts the arrivals on the sender's clock.
  void align(StreamResult& result, std::size_t sender, std::size_t receiver) const;

 private:
  struct Reading {
    Time taken;
    Duration offset{};  // from this machine's clock
    Duration error = Duration::max() / 4;
  };

  Reading reading_of(std::size_t agent);

  AgentPool& pool_;
  std::vector<std::size_t> keepers_;  // by agent: the first that has the same clock
  std::vector<Reading> readings_;     // by that agent
};

}  // namespace linksmith::verify::inline networks
