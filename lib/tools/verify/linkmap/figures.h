// The second reader's own parsing of units. The parsers throw a std::exception for an unknown unit.
#pragma once

#include <optional>
#include <string>

namespace linksmith::linkmap {

// Also removes Unicode no-break and thin spaces.
std::string without_whitespace(const std::string& text);

double bits_per_second(const std::string& text);
// In tc's notation, "bps" means bytes per second.
double tc_bits_per_second(const std::string& text);
double seconds(const std::string& text);
// Returns nullopt unless the text is a single percentage.
std::optional<double> fraction(const std::string& text);

}  // namespace linksmith::linkmap
