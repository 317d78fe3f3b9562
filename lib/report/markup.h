// HTML and XML. Users' text goes into them only through escaped().
#pragma once

#include <string>
#include <string_view>

namespace linksmith::inline report {

// For an element's text or an attribute's value. What XML does not allow is left out.
std::string escaped(const std::string& text);

// `inner` is markup, and `classes` may be empty.
std::string element(std::string_view tag, std::string_view classes, const std::string& inner);

}  // namespace linksmith::inline report
