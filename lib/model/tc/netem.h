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
  std::map<std::string, std::string, std::less<>> keys;  // the text of each key that the list sets
  std::optional<std::uint64_t> seed;
  std::vector<std::string> notes;  // where linksmith departs from netem, or tc from what people expect
};

// Also takes whole tc commands, and what `tc qdisc show` prints. Throws an InputError without a place.
NetemKeys translate_netem(std::string_view arguments);

}  // namespace linksmith::inline tc
