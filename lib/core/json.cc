#include "core/json.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <vector>

#include "core/error.h"

namespace linksmith::inline core {

// The parser's callback could do this counting, but a callback makes a list of objects take quadratic time.
void check_json_bounds(std::string_view text, std::size_t most_values) {
  constexpr std::size_t deepest = 32;
  constexpr std::size_t most_keys = 2000;  // key lookup is linear
  std::vector<std::size_t> keys;           // key count of each open object or list
  std::size_t values = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') in_string = !in_string;
    if (in_string) {
      at += c == '\\' ? 1 : 0;
      continue;
    }
    const bool opens = c == '[' || c == '{';
    if (opens) keys.push_back(0);
    if (keys.empty()) continue;
    if (keys.size() > deepest)
      throw InputError(fmt::format("it is nested too deeply, over {} levels", deepest));
    if ((opens || c == ',') && ++values > most_values)
      throw InputError(fmt::format("it has over {} values", most_values));
    if (c == ':' && ++keys.back() > most_keys)
      throw InputError(fmt::format("an object in it has over {} keys", most_keys));
    if (c == ']' || c == '}') keys.pop_back();
  }
}

Json parse_bounded_json(std::string_view text, std::size_t most_values) {
  check_json_bounds(text, most_values);
  return Json::parse(text, nullptr, false);
}

}  // namespace linksmith::inline core
