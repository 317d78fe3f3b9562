// A profile in the forms that other programs read.
#pragma once

#include <string>

#include "tools/bench/profile.h"

namespace linksmith::bench {

enum class Format : std::uint8_t { table, json, yaml, csv, elasticsearch, html };
inline constexpr auto format_names =
    std::to_array<std::string_view>({"table", "json", "yaml", "csv", "elasticsearch", "html"});

// For the formats that have rows.
enum class Rows : std::uint8_t { metrics, aggregates, samples };
inline constexpr auto rows_names = std::to_array<std::string_view>({"metrics", "aggregates", "samples"});

std::string export_results(const Results& results, Format format, Rows rows = Rows::metrics);

}  // namespace linksmith::bench
