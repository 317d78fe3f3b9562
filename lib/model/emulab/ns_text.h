// Handles Tcl syntax pitfalls that are common in NS scripts.
#pragma once

#include <string>

namespace linksmith::inline emulab {

// Strips trailing white space, which would break a backslash line continuation.
std::string without_trailing_blanks(const std::string& script);

// Returns a hint to append to an error on `line`, or "" if the line has no known pitfall.
std::string tcl_hint(const std::string& script, std::size_t line);

}  // namespace linksmith::inline emulab
