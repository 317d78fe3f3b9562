#include "pattern/generators.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/draw.h"
#include "base/error.h"
#include "base/units.h"

namespace linksmith {
namespace {

void check_hits(std::uint64_t hits) {
  if (hits > most_pattern_hits) {
    throw InputError(
        fmt::format("that is over the limit of {} hits; a shorter pattern can repeat with --end wrap",
                    most_pattern_hits));
  }
}

// `count` different positions from 1 to `length`, in order. Quick while count is at most half the length.
std::vector<std::uint64_t> sample(std::uint64_t count, std::uint64_t length, const DrawStream& draws) {
  std::vector<std::uint64_t> chosen;
  chosen.reserve(count);
  for (std::uint64_t draw = 1; chosen.size() < count;) {
    const auto kept = static_cast<std::ptrdiff_t>(chosen.size());
    while (chosen.size() < count) chosen.push_back(1 + draws.below(length, draw++));
    std::sort(chosen.begin() + kept, chosen.end());
    std::inplace_merge(chosen.begin(), chosen.begin() + kept, chosen.end());
    chosen.erase(std::unique(chosen.begin(), chosen.end()), chosen.end());
  }
  return chosen;
}

}  // namespace

Pattern pattern_at(PatternHeader header, std::vector<Range> ranges) {
  PatternBuilder builder(header);
  std::ranges::sort(ranges, {}, &Range::first);
  std::uint64_t next = 0;
  std::uint64_t hits = 0;
  for (const Range& range : ranges) {
    if (range.last > header.length) builder.hit(range.last);  // refuses it by the number that the user wrote
    next = std::max(next, range.first);
    if (next > range.last) continue;
    check_hits(hits += range.last - next + 1);
    while (next <= range.last) builder.hit(next++);
  }
  return std::move(builder).finish();
}

Pattern pattern_every(PatternHeader header, std::uint64_t period) {
  PatternBuilder builder(header);
  if (period == 0 || period > header.length) {
    throw InputError(fmt::format("the period is from 1 to the length of {}, not {}", header.length, period));
  }
  check_hits(header.length / period);
  for (std::uint64_t position = period; position <= header.length; position += period) builder.hit(position);
  return std::move(builder).finish();
}

Pattern pattern_exactly(PatternHeader header, std::uint64_t hits, std::uint64_t seed) {
  PatternBuilder builder(header);
  if (hits > header.length) {
    throw InputError(fmt::format("{} hits do not fit in a length of {}", hits, header.length));
  }
  check_hits(hits);
  const DrawStream draws(seed, {"pattern", "exact"});
  if (hits <= header.length / 2) {
    for (const std::uint64_t position : sample(hits, header.length, draws)) builder.hit(position);
  } else {
    const std::vector<std::uint64_t> spared = sample(header.length - hits, header.length, draws);
    auto next_spared = spared.begin();
    for (std::uint64_t position = 1; position <= header.length; ++position) {
      if (next_spared != spared.end() && *next_spared == position) {
        ++next_spared;
      } else {
        builder.hit(position);
      }
    }
  }
  return std::move(builder).finish();
}

std::uint64_t exact_hits(Probability share, std::uint64_t length) {
  const double hits = share.fraction * static_cast<double>(length);
  // Allows for the rounding of the share to a double, and no more.
  if (std::abs(hits - std::round(hits)) > hits * 1e-14) {
    throw InputError(
        fmt::format("{} of {} positions is {:.12g}, not a whole number; give the count ({} or {}) "
                    "or another length",
                    to_text(share), length, hits, std::floor(hits), std::ceil(hits)));
  }
  return static_cast<std::uint64_t>(std::llround(hits));
}

}  // namespace linksmith
