// Finds where a time series starts, what separates its cells, and which columns hold what.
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
  char separator = ',';             // a blank stands for any run of them
  std::vector<std::string> header;  // empty if there is none
  std::size_t width = 0;            // cells in a row
  std::size_t first_row = 0;        // after the header
  std::vector<CsvColumn> columns;   // the time or the duration first
  std::optional<std::size_t> date;  // a column that goes with the time of day
  std::vector<std::string> unused;
};

std::vector<std::string> series_cells(const std::string& row, char separator);

Effect effect_of(Measure measure);

// `rows` are the first of the file `whole`. Throws an InputError that shows the flags which would help.
CsvLayout find_layout(std::span<const Placed<std::string>> rows, const Place& whole,
                      const SeriesOptions& options);

}  // namespace linksmith::inline pattern_files
