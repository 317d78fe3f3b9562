// How {name} in a command gets its value. Braces around anything else, or after $ or %, are left to the
// program, and {{name}} stands for those very characters.
#pragma once

#include <span>

#include "tools/matrix/plan.h"

namespace linksmith::matrix {

// Those of the server and the client, of `prepare`, and of the other steps.
inline constexpr auto node_placeholders =
    std::to_array<std::string_view>({"host", "scratch", "seed", "port", "server", "client", "address", "node",
                                     "condition", "index", "peers", "flow", "records"});
inline constexpr auto prepare_placeholders = std::span(node_placeholders).first(4);
inline constexpr auto step_placeholders = std::span(node_placeholders).first(1);

bool uses_placeholder(const Command& command, std::string_view name);

// Throws an InputError for a placeholder that this command cannot have or that seems mistyped, and for an
// input that a shell could read as more than a word.
void check_placeholders(const Command& command, std::span<const std::string_view> own, const Inputs& inputs);

// A value is not looked at again. {peers} as a whole argument gives one for each; elsewhere commas part them.
// Throws an InputError if the values come to more than a command can hold.
CommandWords filled(const Command& command, const Inputs& values);

// `base`, with those of `more` in place of its own.
Inputs overlaid(const Inputs& base, Inputs more);

}  // namespace linksmith::matrix
