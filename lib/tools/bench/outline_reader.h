// Reads an outline, and expands its sweep.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tools/bench/outline.h"

namespace linksmith::bench {

// `settings` are NAME=VALUE, from --set. It starts nothing, and throws an InputError for all that is wrong
// but the use of a user's tool, which only an agent knows.
Outline read_outline(const std::filesystem::path& path, const std::vector<std::string>& settings);

std::uint32_t parse_repeats(std::string_view text);
// A date and time, a time of day, or how long from `now`.
std::chrono::system_clock::time_point parse_start(std::string_view text,
                                                  std::chrono::system_clock::time_point now);

}  // namespace linksmith::bench
