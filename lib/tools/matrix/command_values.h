// Expands {name} placeholders in a plan's commands. Braces around anything else, or after $ or %, are passed
// to the program unchanged, and {{name}} gives the literal text {name}.
#pragma once

#include <span>

#include "tools/matrix/plan.h"

namespace linksmith::matrix {

// The placeholders allowed in `server` and `client`, in `prepare`, and in `build` and `clean`, respectively.
inline constexpr auto node_placeholders =
    std::to_array<std::string_view>({"host", "scratch", "seed", "port", "server", "client", "address", "node",
                                     "condition", "index", "peers", "flow", "records"});
inline constexpr auto prepare_placeholders = std::span(node_placeholders).first(4);
inline constexpr auto step_placeholders = std::span(node_placeholders).first(1);

bool uses_placeholder(const Command& command, std::string_view name);

// Throws an InputError for a placeholder that this command cannot have or that seems mistyped, and for an
// input that a shell could read as more than a word.
void check_placeholders(const Command& command, std::span<const std::string_view> own, const Inputs& inputs);

// Substituted values are not expanded again. {peers} as a whole argument becomes one argument per peer;
// inside an argument it is comma-separated. Throws an InputError if the values total more than 1 MiB.
CommandWords filled(const Command& command, const Inputs& values);

// Merges two sets of values. `more` overrides `base`.
Inputs overlaid(const Inputs& base, Inputs more);

}  // namespace linksmith::matrix
