// Writes CSV that is safe to open in a spreadsheet.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace linksmith::inline report {

// `row` is a flat JSON object. The first row's keys become the header. A null becomes an empty cell, and
// strings are escaped so that a spreadsheet never runs them as formulas.
void add_csv_row(std::string& csv, const nlohmann::ordered_json& row);

}  // namespace linksmith::inline report
