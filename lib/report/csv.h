// CSV that a spreadsheet shows as it is.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace linksmith::inline report {

// `row` is a flat object. The keys of the first become the headings. A null is an empty cell, and a string
// stays text and never becomes a formula.
void add_csv_row(std::string& csv, const nlohmann::ordered_json& row);

}  // namespace linksmith::inline report
