// The commands that start an agent on a node.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/error.h"

namespace linksmith::inline agent_client {

using CommandWords = std::vector<std::string>;

// Those to try in turn. In `via`, {node} stands for the node's name and {agent} for the agent, which
// otherwise goes at the end. `agent` is its path on the nodes, if the user gave one. Throws an InputError for
// a name that a command could take for more than a name.
std::vector<CommandWords> agent_commands(const Placed<CommandWords>& via, const std::string& node,
                                         const std::optional<std::string>& agent);

// ssh and its like hand their arguments to a shell, which leaves such a word as it is.
bool is_plain_word(std::string_view word);

}  // namespace linksmith::inline agent_client
