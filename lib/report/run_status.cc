#include "report/run_status.h"

#include <fmt/format.h>

#include "core/units.h"

namespace linksmith::inline report {
namespace {

std::string traffic(const LiveStats& stats, std::size_t first, std::size_t end) {
  double rate = 0;
  Accounts sum;
  for (std::size_t i = first; i < end; ++i) {
    rate += stats.recent_rate(stats.directions[i]);
    sum += stats.totals.directions[i].accounts;
  }
  return fmt::format("{}, {} sent, {} dropped", rounded_rate(rate), sum.sent, sum.dropped());
}

}  // namespace

std::string run_status(const LiveStats& stats) {
  std::string text = fmt::format("{:.0f}s", to_seconds(stats.totals.duration));
  const std::size_t count = stats.directions.size();
  if (count != 2) return fmt::format("{} | {} directions: {}", text, count, traffic(stats, 0, count));
  for (std::size_t i = 0; i < count; ++i) {
    const DirectionName& name = stats.totals.directions[i].name;
    text += fmt::format(" | {}->{} {}", name.from, name.to, traffic(stats, i, i + 1));
  }
  return text;
}

}  // namespace linksmith::inline report
