// The options that describe a network, which several subcommands share.
#pragma once

#include <initializer_list>
#include <string_view>

#include "command_line.h"
#include "model/reader.h"
#include "model/result/run_result.h"

namespace linksmith {

// The link keys as flags, and --netem, --pattern and --flow.
void add_link_options(CommandLine& line);
// Those that were given.
std::vector<LinkFlag> link_flags_in(const CommandLine& line);
// Those of the whole topology's keys that are named.
void add_run_options(CommandLine& line, std::initializer_list<std::string_view> names);
// --json and --strict.
void add_result_options(CommandLine& line);

// The topology file that is the operand; without one, a link named "link" from "a" to "b", from the flags.
Topology topology_from(const CommandLine& line);

// Lets the flags override the topology's own keys, and takes `seed`, or draws one, if there still is none.
void apply_run_options(const CommandLine& line, Topology& topology, std::optional<std::uint64_t> seed = {});

// The one that --link and --reverse choose, as an index into Topology::directions().
std::uint32_t chosen_direction(const CommandLine& line, const Topology& topology);

ExitStatus status_of(const RunResult& result, const CommandLine& line);

}  // namespace linksmith
