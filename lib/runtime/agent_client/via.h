// The commands that start an agent on a node.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/error.h"

namespace linksmith::inline agent_client {

using CommandWords = std::vector<std::string>;

// Returns the commands to try, in order. In `via`, {node} expands to the node's name and {agent} to the
// agent's path, which is appended if `via` does not mention the agent. `agent` is the path that the user
// gave, if any. Throws an InputError for a node name that could be read as an option or as shell syntax.
std::vector<CommandWords> agent_commands(const Placed<CommandWords>& via, const std::string& node,
                                         const std::optional<std::string>& agent);

// Whether the word needs no quoting. This matters because ssh and similar commands pass arguments to a shell.
bool is_plain_word(std::string_view word);

}  // namespace linksmith::inline agent_client
