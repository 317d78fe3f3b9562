// Parses CSV as spreadsheets save it: with quotes, and separated by commas, semicolons or tabs.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/files/text_file.h"

namespace linksmith::inline files {

// Returns the next row, with quoted line breaks replaced by spaces, or nullopt at the end of the file.
std::optional<std::string> next_csv_row(TextFile& file);

// Splits a row. Strips quotes, surrounding whitespace, a trailing comment and trailing empty cells.
std::vector<std::string> csv_cells(const std::string& row, char separator);

// Whether a row's first cell starts a comment: it begins with '#', but is not an error value such as #N/A.
bool is_csv_comment(std::string_view cell);

}  // namespace linksmith::inline files
