// The second reader's own idea of units. These throw a std::exception for one that it does not know.
#pragma once

#include <optional>
#include <string>

namespace linksmith::linkmap {

// Without blanks of any kind.
std::string squeezed(const std::string& text);

double bits_per_second(const std::string& text);
// To tc, "bps" is bytes.
double tc_bits_per_second(const std::string& text);
double seconds(const std::string& text);
// Nothing unless it is one percentage.
std::optional<double> fraction(const std::string& text);

}  // namespace linksmith::linkmap
