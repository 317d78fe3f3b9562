// Where Tcl reads a script otherwise than its writer would expect.
#pragma once

#include <string>

namespace linksmith::inline emulab {

// Blanks after a backslash would keep it from joining the next line.
std::string without_trailing_blanks(const std::string& script);

// To go after an error on that line; empty if the line has no such trap.
std::string tcl_hint(const std::string& script, std::size_t line);

}  // namespace linksmith::inline emulab
