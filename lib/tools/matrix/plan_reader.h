// Reads a plan from YAML.
#pragma once

#include <span>

#include "tools/matrix/plan.h"

namespace linksmith::matrix {

// Every function throws an InputError for bad input. Errors in the plan begin with their location.

// `settings` are the NAME=VALUE arguments of --set, which override the plan's inputs.
Plan read_plan(const std::filesystem::path& path, std::span<const std::string> settings);

// Adds the cells that match "CLIENT:SERVER" to Plan::only. Either condition may be * for all.
void keep_only(Plan& plan, const std::string& cell);

std::uint64_t parse_repeat(std::string_view text);
std::uint64_t parse_seed(std::string_view text);
unsigned parse_jobs(std::string_view text);

}  // namespace linksmith::matrix
