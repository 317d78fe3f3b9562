// Finds the qdiscs in pasted tc commands, or in what `tc qdisc show` prints.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace linksmith::inline tc {

// The arguments of each; empty if there is none.
struct TcQdiscs {
  std::vector<std::string> netem;
  std::vector<std::string> tbf;
  bool listed = false;  // by `tc qdisc show`, which leaves the distributions out
};

// Text without a command is netem's arguments. Throws an InputError, without a place, for commands that do
// not describe one link.
TcQdiscs find_qdiscs(std::string_view text);

}  // namespace linksmith::inline tc
