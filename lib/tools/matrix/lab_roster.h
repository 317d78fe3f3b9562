// Lists a plan's labs, and for each lab its nodes and the client-server pairs between them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/matrix/plan.h"

namespace linksmith::matrix {

// One lab to run with one seed: a cell of a pairwise plan, or a whole chain or swarm.
struct LabSpec {
  std::string name;  // "near:far", or with repeats "near:far#2"
  std::uint64_t seed;
  std::uint64_t repeat;    // from 1
  std::size_t client = 0;  // with `server`, indexes into Plan::conditions; pairwise plans only
  std::size_t server = 0;

  // The lab's folder, relative to the results folder.
  std::filesystem::path folder() const;
};

// The plan's seed must be set. Throws an InputError if the plan expands to too many runs.
std::vector<LabSpec> lab_specs_of(const Plan& plan);

// A rough estimate of a pair's run time under two conditions. It is used only to start the slowest first.
double likely_seconds(const Plan& plan, std::size_t client, std::size_t server);

struct LabRoster {
  struct Member {
    std::string name;
    std::size_t condition;
    bool serves = false;
    std::vector<std::size_t> peers{};
  };

  // A pair: one run of the client. `client` and `server` are indexes into `members`.
  struct Flow {
    std::string name;
    std::size_t client;
    std::optional<std::size_t> server;  // empty if one client talks to all its peers
  };

  LabRoster(const Plan& plan, const LabSpec& lab_spec);

  // Returns the host of each member that is a real node.
  std::vector<std::string> real_hosts(const Plan& plan) const;

  std::vector<Member> members;
  std::vector<Flow> flows;  // sorted by start time
};

}  // namespace linksmith::matrix
