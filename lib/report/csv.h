// CSV that a spreadsheet shows as it is.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace linksmith {

// Empty for null. A string stays text, and never becomes a formula.
std::string csv_cell(const nlohmann::ordered_json& value);

}  // namespace linksmith
