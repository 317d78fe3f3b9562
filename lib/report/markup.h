// Helpers that build HTML and XML. User-supplied text must always pass through escaped().
#pragma once

#include <string>
#include <string_view>

namespace linksmith::inline report {

// Escapes element text or an attribute value. Characters that XML forbids are removed or replaced.
std::string escaped(const std::string& text);

// `inner` is markup, and `classes` may be empty.
std::string element(std::string_view tag, std::string_view classes, const std::string& inner);

}  // namespace linksmith::inline report
