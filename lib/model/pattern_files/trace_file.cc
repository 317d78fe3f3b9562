#include "model/pattern_files/trace_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "core/files/file_type.h"
#include "core/files/text_file.h"

namespace linksmith::inline pattern_files {

namespace {

std::shared_ptr<const Trace> parse_trace(const std::filesystem::path& path) {
  TextFile file(path);
  Trace trace{file.digest(), {}};
  std::vector<std::uint32_t>& opportunities = trace.opportunities;
  std::uint64_t together = 0;
  std::uint64_t most_together = 0;
  file.for_each_entry([&](const std::string& line) {
    std::uint32_t time = 0;
    const auto [end, error] = std::from_chars(line.data(), line.data() + line.size(), time);
    if (error != std::errc{} || end != line.data() + line.size()) {
      throw InputError(fmt::format(
          "'{:.40}' is not a whole number of milliseconds under 2^32; a Mahimahi trace has one on each "
          "line, and 'linksmith pattern import' reads CSV",
          line));
    }
    if (!opportunities.empty() && time < opportunities.back())
      throw InputError(
          fmt::format("{} comes after {}; a trace's times never fall", time, opportunities.back()));
    together = !opportunities.empty() && time == opportunities.back() ? together + 1 : 1;
    most_together = std::max(most_together, together);
    opportunities.push_back(time);
  });
  if (opportunities.empty()) throw InputError({path.string()}, "the trace is empty");
  if (opportunities.back() == 0)
    throw InputError({path.string()}, "the trace's last time is its period, so it cannot be 0");
  constexpr std::uint64_t one_a_millisecond = std::uint64_t{Trace::opportunity_bytes} * 8000;
  trace.mean_rate = {
      std::max<std::uint64_t>(one_a_millisecond * opportunities.size() / opportunities.back(), 1)};
  // When the trace repeats, the delivery opportunities at time 0 coincide with those at the end of the
  // period.
  const auto at_start = static_cast<std::uint64_t>(std::ranges::count(opportunities, 0U));
  trace.peak_rate = {one_a_millisecond * std::max(most_together, together + at_start)};
  return std::make_shared<const Trace>(std::move(trace));
}

}  // namespace

std::shared_ptr<const Trace> load_trace(const std::filesystem::path& path) {
  return with_file_type_hint(path, Expected::trace, [&] { return parse_trace(path); });
}

}  // namespace linksmith::inline pattern_files
