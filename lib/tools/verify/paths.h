// Chooses the paths to test. A link has one path for each direction. A LAN's legs can be probed only in
// pairs, from member to member. So a LAN starts with a ring of paths that crosses every leg once, and more
// pairs are added as needed.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <vector>

#include "tools/verify/test_path.h"

namespace linksmith::verify {

class Paths : Immovable {
 public:
  // `ends` comes from match_ends(). If `only` is not null, only paths that cross those directions are chosen.
  // The topology and the context must outlive this object.
  Paths(const Topology& topology, std::vector<EndId> ends, const TestContext& context,
        const std::set<std::uint32_t>* only);

  std::vector<TestPath*> all();
  std::vector<TestPath*> thorough();
  const std::vector<Leg>& legs() const noexcept { return legs_; }

  // Call after the connectivity check. Ensures that every working leg is on a working, `thorough` path.
  void cover_live_legs();
  // Returns more LAN pairs to test, to find which leg of a failed path is at fault.
  std::vector<TestPath*> follow_ups(Quantity quantity);
  // Records the faulty leg in each LAN failure, where the results of other pairs single it out.
  void trace_failures(Quantity quantity);

  // In the topology's order.
  std::vector<Check> checks() const;

 private:
  using LegPair = std::pair<std::uint32_t, std::uint32_t>;  // up leg, down leg; or a direction twice

  TestPath& test_path_for(LegPair legs);
  void add_lan(std::span<const std::uint32_t> up_legs);
  void add_better_partners(std::span<const std::uint32_t> up_legs);
  void add_other_pairs(std::span<const std::uint32_t> up_legs);
  // The legs of the LAN paths that passed, each with the highest value that was expected on such a path.
  std::map<const Leg*, double> cleared(Quantity quantity) const;

  std::vector<Leg> legs_;
  std::vector<EndId> ends_;
  const TestContext& context_;
  const std::set<std::uint32_t>* only_;
  std::deque<TestPath> test_paths_;
  std::map<LegPair, TestPath*> by_legs_;
  std::vector<Check> omissions_;
};

}  // namespace linksmith::verify
