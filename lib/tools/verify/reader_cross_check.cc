#include "tools/verify/reader_cross_check.h"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "core/units.h"
#include "model/reader.h"
#include "tools/verify/linkmap/link_map.h"

namespace linksmith::verify {
namespace {

std::vector<std::string> differences(const Shaping& first, const linkmap::MapDirection& second) {
  std::vector<std::string> found;
  // The emulator's reader rounds to whole bit/s and nanoseconds.
  const auto compare = [&](std::string_view what, double own, double other, double rounding,
                           std::string (*text)(double)) {
    if (std::abs(own - other) <= rounding + 1e-12 * other) return;
    found.push_back(fmt::format("the emulator reads its {} as {}, and the second reader as {}", what,
                                text(own), text(other)));
  };
  compare("rate", static_cast<double>(first.rate.bits_per_second), second.rate, 1,
          [](double rate) { return rate == 0 ? std::string("no limit") : rounded_rate(rate); });
  compare("delay", to_seconds(first.delay), second.delay, 2e-9, rounded_time);
  if (second.loss) compare("loss", first.loss.mean(), *second.loss, 1e-12, rounded_percent);
  return found;
}

}  // namespace

std::vector<Check> cross_check_readers(Topology& topology) {
  if (!topology.source_text || topology.map_rounding) return {};
  std::map<DirectionName, linkmap::MapDirection> ways;
  try {
    for (const linkmap::MapDirection& way :
         (is_ns_script(topology.source->path) ? linkmap::read_ns : linkmap::read_yaml)(*topology.source_text))
      ways.emplace(DirectionName{way.link, way.from, way.to}, way);
  } catch (const std::exception& error) {
    return {Check{Quantity::readers, {}}.with(
        Verdict::inconclusive, fmt::format("the second reader cannot read the file: {}", error.what()))};
  }
  std::vector<Check> checks;
  const auto differ = [&](const DirectionName& name, const std::string& how) {
    checks.push_back(Check{Quantity::readers, name}.with(Verdict::fail, how));
  };
  const std::vector<LinkDirection> directions = topology.directions();
  for (std::size_t index = 0; index < directions.size(); ++index) {
    const auto entry = ways.extract(directions[index].name());
    if (entry.empty()) {
      differ(directions[index].name(), "only the emulator finds it in the file, and not the second reader");
      continue;
    }
    Shaping& shaping = topology.shaping_at(index);
    const linkmap::MapDirection& way = entry.mapped();
    const std::vector<std::string> found = differences(shaping, way);
    for (const std::string& how : found) differ(entry.key(), how);
    if (!found.empty()) continue;
    shaping.rate = {static_cast<std::uint64_t>(std::llround(way.rate))};
    shaping.delay = Duration(std::llround(way.delay * 1e9));
    // To 15 digits, so that 1% is not shown as 0.010000000000000009.
    if (way.loss && shaping.loss.independent()) shaping.loss.share = {std::round(*way.loss * 1e15) / 1e15};
  }
  for (const auto& [name, way] : ways)
    differ(name, "only the second reader finds it in the file, and not the emulator");
  return checks;
}

}  // namespace linksmith::verify
