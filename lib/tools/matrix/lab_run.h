// The main function of the lab process, which runs one lab of a matrix.
#pragma once

#include <filesystem>

namespace linksmith::matrix {

// The line that the lab process prints when the clients start, and the files that it writes to
// LabConfig::folder.
inline constexpr std::string_view lab_is_under_way = "[under way]";
inline constexpr const char* lab_outcome_file = "outcome.json";
inline constexpr const char* lab_log_file = "events.log";

// The calling process must be single-threaded. Throws an Error if the lab produced no outcome.
void run_lab(const std::filesystem::path& config_file);

}  // namespace linksmith::matrix
