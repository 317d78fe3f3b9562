// Mahimahi's traces, netem's distribution tables, and time series in CSV and in TheaterQ's form.
#include <algorithm>

#include "link/pattern/distribution.h"
#include "link/pattern/trace.h"
#include "model/pattern_files/distribution_file.h"
#include "model/pattern_files/series.h"
#include "model/pattern_files/trace_file.h"
#include "target.h"

namespace linksmith {

void try_input(const std::string& input) {
  const MemoryFile file(input);
  if (const auto trace = unless_refused([&] { return load_trace(file.path()); })) {
    const std::vector<std::uint32_t>& opportunities = (*trace)->opportunities;
    promise(std::ranges::is_sorted(opportunities) && opportunities.back() > 0, "a trace's times never fall");
  }
  if (const auto table = unless_refused([&] { return load_distribution(file.path()); }))
    promise(!(*table)->table.empty(), "a distribution has values");
  for (const auto read : {read_csv_series, read_theaterq_series}) {
    std::optional<Series> series = unless_refused([&] { return read(file.path(), {}); });
    if (!series) continue;
    promise(std::ranges::is_sorted(series->starts), "a series' times never fall");
    const auto patterns =
        unless_refused([&] { return patterns_of(*series, PatternEnd::stop, std::nullopt); });
    promise(!patterns || patterns->size() == series->columns.size(), "each column gives a pattern");
  }
}

}  // namespace linksmith
