// A parsed plan: a matrix's conditions, programs, acceptance rules and hosts. docs/matrix.md lists the keys.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/process/job.h"
#include "core/ranges.h"
#include "model/topology/topology.h"
#include "runtime/agent_client/via.h"

namespace linksmith::matrix {

inline constexpr unsigned plan_format_version = 1;

enum class Shape : std::uint8_t { pairwise, chain, swarm };
inline constexpr auto shape_names = std::to_array<std::string_view>({"pairwise", "chain", "swarm"});

// An open NAT forwards every port to a node that runs a server (DMZ). A closed NAT admits only replies.
enum class Nat : std::uint8_t { none, open, closed };

// The values of the user's own placeholders.
using Inputs = std::map<std::string, std::string>;

inline constexpr auto condition_side_names = std::to_array<std::string_view>({"egress", "ingress"});

struct Condition {
  std::string name;
  Place place;
  std::array<Shaping, 2> sides{};
  Nat nat = Nat::none;
  std::string host{};  // the real host that replaces emulation, if any
  std::vector<Sysctl> sysctls{};
  Inputs inputs{};
};

// A command with unexpanded placeholders. It is empty if the plan omits it.
using Command = Placed<CommandWords>;

// The settings that a host may override.
struct HostSettings {
  Command server{};
  Command client{};
  Command build{};
  Command prepare{};
  Command clean{};
  Environment environment{};
  Inputs inputs{};
  std::optional<unsigned> jobs{};
};

struct HostPlan {
  std::string name;
  HostSettings setting;
  std::vector<CommandWords> agent_commands{};
  bool is_local = false;
  bool takes_cells = true;  // if false, the local host still runs cells with a real node
  bool is_real_node = false;
  std::string program{};    // linksmith's path on the host, if given
  std::string directory{};  // if given
  std::string address{};    // the host's tunnel endpoint, if given
};

struct Acceptance {
  std::vector<Range> statuses{{0, 0}};
  std::vector<Range> server_statuses{{0, 0}};  // if the server exits before its clients
  std::optional<Duration> time{};
  std::optional<BitRate> goodput{};
};

struct Plan {
  std::string name;
  InputDigest source;
  std::string text;
  std::vector<std::string> settings{};  // the NAME=VALUE arguments of --set
  Shape shape = Shape::pairwise;
  std::vector<Condition> conditions{};
  HostSettings setting{};
  std::vector<HostPlan> hosts{};  // this machine is the first, whether or not it takes cells
  unsigned connections = 16;

  Duration timeout = std::chrono::seconds(60);
  Duration step_timeout = std::chrono::minutes(10);
  Acceptance acceptance{};
  std::optional<std::uint64_t> bytes{};  // the size of a transfer, for goodput
  std::uint16_t port = 5001;
  std::optional<Readiness> ready{};
  std::uint64_t max_output = 64 * mebibyte;
  std::uint64_t max_processes = 1000;
  std::optional<Duration> max_lateness{};

  std::size_t peers = 0;  // of a chain or a swarm
  std::size_t neighbours = 0;
  std::optional<Duration> ramp{};

  std::optional<std::uint64_t> seed{};
  std::uint64_t repeat = 1;
  // The cells selected by --only, as indexes of the client's and the server's condition. Empty for all cells.
  std::set<std::pair<std::size_t, std::size_t>> only{};

  const HostPlan& host_named(const std::string& host) const {
    return *std::ranges::find(hosts, host, &HostPlan::name);
  }
};

}  // namespace linksmith::matrix
