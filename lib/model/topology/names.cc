#include "model/topology/names.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>

#include "core/decimal_value.h"
#include "model/topology/size_limits.h"

namespace linksmith::inline topology {

// The rules are strict because names appear in table columns, link maps and file names.
std::string checked_name(std::string_view text, const Place& place) {
  std::string name = trimmed(text);
  if (name.size() > longest_name)
    throw InputError(place, fmt::format("a name here is over the limit of {} bytes", longest_name));
  if (boost::locale::conv::utf_to_utf<char>(name) != name) {
    throw InputError(place, "a name here is not UTF-8; save the file as UTF-8");
  }
  const auto is_awkward = [](unsigned char c) { return c <= ' ' || c == 0x7f || c == '/' || c == ','; };
  if (name.empty() || std::ranges::any_of(name, is_awkward)) {
    throw InputError(place,
                     fmt::format("'{}' cannot be a name: a name is one word, without '/' or ','", name));
  }
  return name;
}

}  // namespace linksmith::inline topology
