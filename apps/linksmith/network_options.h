// The options that describe a network, which several subcommands share.
#pragma once

#include <initializer_list>
#include <string_view>

#include "command_line.h"
#include "model/reader.h"
#include "model/result/run_result.h"

namespace linksmith {

// Adds a flag for each link key, and --netem, --pattern and --flow.
void add_link_options(CommandLine& line);
// The link flags that the user gave.
std::vector<LinkFlag> link_flags_in(const CommandLine& line);
// Adds a flag for each topology-wide key in `names`.
void add_run_options(CommandLine& line, std::initializer_list<std::string_view> names);
// Adds --json and --strict.
void add_result_options(CommandLine& line);

// Reads the topology file in the operand. Without one, builds a link "link" from "a" to "b" from the flags.
Topology topology_from(const CommandLine& line);

// Overrides the topology's keys with the flags. If it still has no seed, uses `seed` or else a random one.
void apply_run_options(const CommandLine& line, Topology& topology, std::optional<std::uint64_t> seed = {});

// The direction that --link and --reverse choose, as an index into Topology::directions().
std::uint32_t chosen_direction(const CommandLine& line, const Topology& topology);

ExitStatus status_of(const RunResult& result, const CommandLine& line);

}  // namespace linksmith
