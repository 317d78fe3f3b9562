// Who takes part in each of a plan's labs: its nodes, and the flows between them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/matrix/plan.h"

namespace linksmith::matrix {

// One lab of a plan: a cell of a pairwise plan under one seed, or a whole chain or swarm under one.
struct Episode {
  std::string name;  // "near:far", or with repeats "near:far#2"
  std::uint64_t seed;
  std::uint64_t repeat;    // from 1
  std::size_t client = 0;  // conditions, in a pairwise plan
  std::size_t server = 0;

  // Its own, below the results' folder.
  std::filesystem::path folder() const;
};

// The plan must have its seed. Throws an InputError if it comes to too many runs.
std::vector<Episode> episodes_of(const Plan& plan);

// For a flow between two conditions. It is a guess, which serves only to start the slowest first.
double likely_seconds(const Plan& plan, std::size_t client, std::size_t server);

struct Cast {
  struct Member {
    std::string name;
    std::size_t condition;
    bool serves = false;
    std::vector<std::size_t> peers{};
  };

  // One run of the client.
  struct Flow {
    std::string name;
    std::size_t client;
    std::optional<std::size_t> server;  // nothing where one client deals with all its peers
  };

  Cast(const Plan& plan, const Episode& episode);

  // That of each member that is a real node.
  std::vector<std::string> real_hosts(const Plan& plan) const;

  std::vector<Member> members;
  std::vector<Flow> flows;  // in the order in which they start
};

}  // namespace linksmith::matrix
