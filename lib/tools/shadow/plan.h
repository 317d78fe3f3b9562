// A shadow's plan, as its file gives it. docs/shadow.md has the keys.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/files/input_file.h"
#include "link/packet/filter.h"
#include "model/topology/node.h"

namespace linksmith::shadow {

inline constexpr unsigned plan_format_version = 1;

inline constexpr std::size_t most_functions = 64;
inline constexpr std::size_t most_chains = 64;
inline constexpr std::size_t most_policies = 1000;
inline constexpr std::size_t most_policy_paths = 64;
// The total over all policies' `from` and `to`. Each address of a node counts.
inline constexpr std::size_t most_policy_addresses = 100'000;
// The total over the plan's `history`, counted for each address of each source.
inline constexpr std::uint64_t most_past_connections = 1'000'000;

// An index into Plan::functions.
using FunctionId = std::uint32_t;
using Path = std::vector<FunctionId>;

// A number of connections made by one source, as in a policy's `after`.
struct ConnectionCount {
  enum class Kind : std::uint8_t {
    any,
    failed,   // refused by their destination
    blocked,  // stopped by a function
  };

  std::uint64_t count = 0;
  Kind kind = Kind::any;
  std::optional<Duration> within{};
};

struct Policy {
  std::string name;
  Place place;
  // Nodes, links, LANs, addresses or prefixes. Empty for all.
  std::vector<Placed<std::string>> from{};
  std::vector<Placed<std::string>> to{};
  std::optional<Filter> match{};
  std::string carries{};
  std::optional<ConnectionCount> after{};
  std::vector<Path> paths{};  // alternatives: any one satisfies the policy
  bool arrives = true;
};

// A function that production does not have. It is inserted into a link, with interfaces eth0 and eth1.
struct NewFunction {
  Node node;
  std::optional<Placed<std::string>> link{};
  bool bridged = true;
};

struct Function {
  std::string name;
  Place place;
  std::optional<NewFunction> new_function{};
};

struct Chain {
  std::string name;
  Place place;
  Path functions;
};

// A command to run in one of the shadow's functions.
struct Command {
  FunctionId function;
  Place place;
  std::vector<std::string> words;
  std::filesystem::path directory;
  std::vector<std::filesystem::path> files{};
};

struct Plan {
  std::vector<InputDigest> inputs;  // the plan's own file, then its bases
  std::vector<Function> functions;
  std::vector<Chain> chains;
  std::vector<Command> changes;
  std::vector<Command> inspections;
  std::vector<Policy> policies;
  std::vector<std::pair<Placed<std::string>, ConnectionCount>>
      history;  // from before the shadow was attached

  bool mirrors = true;
  std::optional<Filter> mirror_filter;
  bool synthesises = true;
  double scale = 1;
  std::optional<std::filesystem::path> capture;
  std::uint64_t seed = 0;

  std::optional<Placed<std::vector<unsigned>>> cores;
  Duration duration = std::chrono::seconds(10);
  Duration patience = std::chrono::seconds(2);

  Duration clone_after{};
  std::string method = "precopy";
  Duration longest_hold = std::chrono::seconds(1);
  bool coordinated = true;
  std::filesystem::path snapshot_folder;

  std::string name() const { return inputs.front().path.stem(); }
  // Such as "firewall > nat".
  std::string text_of(const Path& path) const;
};

// Throws an InputError that begins FILE:LINE.
Plan read_plan(const std::filesystem::path& path);

double parse_scale(std::string_view text);
// Parse and format text such as "10 failed connections within 1min".
ConnectionCount parse_connection_count(std::string_view text);
std::string connection_count_text(const ConnectionCount& connection_count);

}  // namespace linksmith::shadow
