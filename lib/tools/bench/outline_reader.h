// Reads an outline, and expands its sweep.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tools/bench/outline.h"

namespace linksmith::bench {

// `settings` are the NAME=VALUE arguments of --set. Starts no process. Throws an InputError for any mistake
// except in the use of a user-supplied tool, which only an agent can describe.
Outline read_outline(const std::filesystem::path& path, const std::vector<std::string>& settings);

std::uint32_t parse_repeats(std::string_view text);
// Accepts a date and time, a time of day, or a delay from `now`.
std::chrono::system_clock::time_point parse_start(std::string_view text,
                                                  std::chrono::system_clock::time_point now);

}  // namespace linksmith::bench
