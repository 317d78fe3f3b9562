// The isolation check: a broadcast from an interface must reach only the interfaces on the same link or LAN.
#pragma once

#include <set>
#include <tuple>

#include "tools/verify/paths.h"
#include "tools/verify/rounds.h"

namespace linksmith::verify {

class BroadcastTest {
 public:
  // Broadcasts from every end, including ends that the topology lacks. `ends` comes from match_ends().
  BroadcastTest(const Topology& expected, std::span<const EndId> ends, const std::vector<Leg>& legs,
                ProbeNetwork& network, const Progress& progress);

  // Returns one check for each node, or one failure for each pair of interfaces that broadcasts wrongly
  // cross. `test_paths` show where broadcasts should have arrived.
  std::vector<Check> checks(std::span<TestPath* const> test_paths) const;
  // If the path failed connectivity, adds what the broadcasts show about the cause.
  void explain(TestPath& test_path) const;

 private:
  // The end's link or LAN in the topology, or empty.
  const std::string& network_of(EndId end) const { return networks_[end]; }
  std::vector<EndId> unexpected_receivers_of(EndId end) const;

  const Topology& expected_;
  const std::vector<End>& ends_;
  bool needs_arp_;
  std::vector<std::string> networks_;
  std::vector<StreamResult> results_;  // by end
  std::set<std::tuple<std::string, std::string, std::string>>
      places_;                // on hosts: node, interface, and link or LAN
  std::set<EndId> left_out_;  // ends that listened but did not broadcast
};

}  // namespace linksmith::verify
