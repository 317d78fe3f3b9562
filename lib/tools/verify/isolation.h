// Who hears a broadcast from each interface? Only the others on its own link or LAN should.
#pragma once

#include <set>
#include <tuple>

#include "tools/verify/paths.h"
#include "tools/verify/rounds.h"

namespace linksmith::verify {

class Hearing {
 public:
  // Broadcasts from every end, also from those that the topology lacks. `ends` is as match_ends() gives it.
  Hearing(const Topology& expected, std::span<const EndId> ends, const std::vector<Leg>& legs,
          ProbeNetwork& network, const Progress& progress);

  // One for each node, or else one for each pair of interfaces that hear each other and should not.
  // `subjects` tell where broadcasts should have been heard.
  std::vector<Check> checks(std::span<Subject* const> subjects) const;
  // Adds to a failure of connectivity what the broadcasts show of its cause.
  void explain(Subject& subject) const;

 private:
  // Its link or LAN in the topology, or empty.
  const std::string& network_of(EndId end) const { return networks_[end]; }
  std::vector<EndId> strangers_of(EndId end) const;

  const Topology& expected_;
  const std::vector<End>& ends_;
  bool needs_arp_;
  std::vector<std::string> networks_;
  std::vector<StreamResult> results_;  // by end
  std::set<std::tuple<std::string, std::string, std::string>>
      places_;                // of hosts: node, interface and link or LAN
  std::set<EndId> left_out_;  // they only listened
};

}  // namespace linksmith::verify
