#include "core/ranges.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <sstream>
#include <string>

#include "core/decimal_value.h"
#include "core/error.h"

namespace linksmith::inline core {
namespace {

std::uint64_t parse_end(std::string_view digits, std::string_view item) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error != std::errc{} || end != digits.end()) {
    throw InputError(fmt::format("'{}' is neither a whole number nor a range such as 20-25", item));
  }
  if (digits.size() > 1 && digits.starts_with('0')) {
    throw InputError(
        fmt::format("'{}' starts with a zero; write numbers without thousands separators", item));
  }
  return number;
}

}  // namespace

std::vector<Range> parse_ranges(std::string_view text) {
  std::string plain = trimmed(text);
  for (const char* dash : {"\u2013", " -", "- "}) boost::replace_all(plain, dash, "-");
  std::ranges::replace(plain, ',', ' ');
  std::istringstream items(plain);
  std::vector<Range> ranges;
  for (std::string item; items >> item;) {
    const std::size_t dash = item.find('-');
    const std::uint64_t first = parse_end(item.substr(0, dash), item);
    const std::uint64_t last = dash == std::string::npos ? first : parse_end(item.substr(dash + 1), item);
    if (last < first) throw InputError(fmt::format("the range '{}' runs backwards", item));
    ranges.push_back({first, last});
  }
  if (ranges.empty()) throw InputError("the list is empty");
  return ranges;
}

std::string ranges_text(std::span<const std::uint64_t> positions) {
  std::string text;
  for (std::size_t first = 0, last = 0; first < positions.size(); first = ++last) {
    while (last + 1 < positions.size() && positions[last + 1] <= positions[last] + 1) ++last;
    text += fmt::format("{}{}", first == 0 ? "" : ",", positions[first]);
    if (positions[last] != positions[first]) text += fmt::format("-{}", positions[last]);
  }
  return text;
}

}  // namespace linksmith::inline core
