// Translates a tc-netem argument list into link keys.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace linksmith::inline tc {

struct NetemKeys {
  std::map<std::string, std::string, std::less<>> keys;  // link key -> value, for each key that is set
  std::optional<std::uint64_t> seed;
  std::vector<std::string> notes;  // differences from netem, and surprises in tc's syntax
};

// Also accepts whole tc commands and `tc qdisc show` output. Throws an InputError without a source location.
NetemKeys translate_netem(std::string_view arguments);

}  // namespace linksmith::inline tc
