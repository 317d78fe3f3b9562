// Reads a plan from YAML.
#pragma once

#include <span>

#include "tools/matrix/plan.h"

namespace linksmith::matrix {

// All throw an InputError that begins with the place.

// `settings` are NAME=VALUE, for its inputs.
Plan read_plan(const std::filesystem::path& path, std::span<const std::string> settings);

// "A:B", where either may be * for all.
void keep_only(Plan& plan, const std::string& cell);

std::uint64_t parse_repeat(std::string_view text);
std::uint64_t parse_seed(std::string_view text);
unsigned parse_jobs(std::string_view text);

}  // namespace linksmith::matrix
