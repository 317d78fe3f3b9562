// Detects the layout of a CSV time series: its first data row, its separator, and the meaning of its columns.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/error.h"
#include "model/pattern_files/series.h"

namespace linksmith::inline pattern_files {

struct CsvColumn {
  std::size_t index;
  std::string title;
  CsvHeading heading;
};

struct CsvLayout {
  char separator = ',';             // ' ' means any run of white space
  std::vector<std::string> header;  // empty if there is none
  std::size_t width = 0;            // cells in a row
  std::size_t first_row = 0;        // after the header
  std::vector<CsvColumn> columns;   // the time or duration column comes first
  std::optional<std::size_t> date;  // the date column, if separate from the time of day
  std::vector<std::string> unused;
};

std::vector<std::string> series_cells(const std::string& row, char separator);

Effect effect_of(Measure measure);

// `rows` are the first rows of the file that `whole` names. Throws an InputError that suggests helpful flags.
CsvLayout find_layout(std::span<const Placed<std::string>> rows, const Place& whole,
                      const SeriesOptions& options);

}  // namespace linksmith::inline pattern_files
