// The rows of a CSV file as spreadsheets save it: with commas, semicolons or tabs, and quotes.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/files/text_file.h"

namespace linksmith::inline files {

// The next row's text, with the line ends within its quotes made blanks. Nothing at the end of the file.
std::optional<std::string> next_csv_row(TextFile& file);

// Without quotes, outer blanks, a comment in the last cell, or the empty cells at the end.
std::vector<std::string> csv_cells(const std::string& row, char separator);

// Whether a row with this first cell is a comment: it starts with '#', but is not a spreadsheet's error.
bool is_csv_comment(std::string_view cell);

}  // namespace linksmith::inline files
