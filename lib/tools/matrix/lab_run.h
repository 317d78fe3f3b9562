// The life of the process that runs one lab of a matrix.
#pragma once

#include <filesystem>

namespace linksmith::matrix {

// What it prints once its programs are under way, and the files that it leaves in the order's folder.
inline constexpr std::string_view lab_is_under_way = "[under way]";
inline constexpr const char* lab_outcome_file = "outcome.json";
inline constexpr const char* lab_log_file = "events.log";

// The process must have no other thread. Throws an Error if there is no outcome.
void run_lab(const std::filesystem::path& order_file);

}  // namespace linksmith::matrix
