// Finds the qdiscs in pasted tc commands, or in what `tc qdisc show` prints.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace linksmith::inline tc {

// The arguments of each qdisc; empty if that qdisc is absent.
struct TcQdiscs {
  std::vector<std::string> netem;
  std::vector<std::string> tbf;
  std::vector<std::string> aqm{};  // starts with its name
  bool listed = false;             // from `tc qdisc show`, which omits the distributions
};

// Text that contains no tc command is taken as netem's arguments. Throws an InputError, without a source
// location, if the commands do not describe exactly one link.
TcQdiscs find_qdiscs(std::string_view text);

}  // namespace linksmith::inline tc
