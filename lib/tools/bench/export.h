// Exports a profile in formats that other programs read.
#pragma once

#include <string>

#include "tools/bench/profile.h"

namespace linksmith::bench {

enum class Format : std::uint8_t { table, json, yaml, csv, elasticsearch, html };
inline constexpr auto format_names =
    std::to_array<std::string_view>({"table", "json", "yaml", "csv", "elasticsearch", "html"});

// What one row stands for in the CSV and Elasticsearch formats.
enum class Rows : std::uint8_t { metrics, aggregates, samples };
inline constexpr auto rows_names = std::to_array<std::string_view>({"metrics", "aggregates", "samples"});

std::string export_results(const Results& results, Format format, Rows rows = Rows::metrics);

}  // namespace linksmith::bench
