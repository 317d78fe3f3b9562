// Chooses the paths to test. A link has one for each direction. A LAN's legs can be probed only two at a
// time, from member to member, so there it takes a ring, in which every leg is once, and adds pairs as they
// are needed.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <vector>

#include "tools/verify/subject.h"

namespace linksmith::verify {

class Paths : Immovable {
 public:
  // `ends` is as match_ends() gives it. With `only`, it takes just what crosses those directions. The
  // topology and the terms must outlive it.
  Paths(const Topology& topology, std::vector<EndId> ends, const Terms& terms,
        const std::set<std::uint32_t>* only);

  std::vector<Subject*> all();
  std::vector<Subject*> thorough();
  const std::vector<Leg>& legs() const noexcept { return legs_; }

  // Once connectivity is known: puts legs that work on a thorough path, if theirs does not.
  void cover_live_legs();
  // More pairs to test, where one has failed and it could be either leg.
  std::vector<Subject*> follow_ups(Quantity quantity);
  // Notes the leg in each failure on a LAN that the other pairs pin on one.
  void trace_failures(Quantity quantity);

  // In the topology's order.
  std::vector<Check> checks() const;

 private:
  using LegPair = std::pair<std::uint32_t, std::uint32_t>;  // up and down, or twice a link's direction

  Subject& subject_for(LegPair legs);
  void add_lan(std::span<const std::uint32_t> up_legs);
  void add_better_partners(std::span<const std::uint32_t> up_legs);
  void add_other_pairs(std::span<const std::uint32_t> up_legs);
  // The legs on paths that passed, with the highest value that each was expected to show there.
  std::map<const Leg*, double> cleared(Quantity quantity) const;

  std::vector<Leg> legs_;
  std::vector<EndId> ends_;
  const Terms& terms_;
  const std::set<std::uint32_t>* only_;
  std::deque<Subject> subjects_;
  std::map<LegPair, Subject*> by_legs_;
  std::vector<Check> omissions_;
};

}  // namespace linksmith::verify
