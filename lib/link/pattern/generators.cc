#include "link/pattern/generators.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/draw.h"
#include "core/error.h"
#include "core/units.h"
#include "link/pattern/cursor.h"

namespace linksmith::inline pattern {
namespace {

// Limits the run time, since the Markov chain takes one step per position.
constexpr std::uint64_t longest_drawn = 1'000'000'000;

// Draws `count` distinct positions from 1 to `length`, sorted. Fast if `count` is at most half the length.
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
  for (Range& range : ranges) {
    if (range.last > header.length) builder.hit(range.last);  // throws, quoting the user's own number
    range.first = std::max(next, range.first);
    if (range.first > range.last) continue;
    header.check_hits(hits += range.last - range.first + 1);
    next = range.last + 1;
  }
  for (const Range& range : ranges) {
    for (std::uint64_t position = range.first; position <= range.last; ++position) builder.hit(position);
  }
  return std::move(builder).finish();
}

Pattern pattern_every(PatternHeader header, std::uint64_t period) {
  PatternBuilder builder(header);
  if (period == 0 || period > header.length) {
    throw InputError(fmt::format("the period is from 1 to the length of {}, not {}", header.length, period));
  }
  header.check_hits(header.length / period);
  for (std::uint64_t position = period; position <= header.length; position += period) builder.hit(position);
  return std::move(builder).finish();
}

Pattern pattern_exactly(PatternHeader header, std::uint64_t hits, std::uint64_t seed) {
  PatternBuilder builder(header);
  if (hits > header.length) {
    throw InputError(fmt::format("{} hits do not fit in a length of {}", hits, header.length));
  }
  header.check_hits(hits);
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

Pattern pattern_drawn(PatternHeader header, const LossModel& model, std::uint64_t seed) {
  PatternBuilder builder(header);
  if (header.length > longest_drawn)
    throw InputError(fmt::format("a drawn pattern's length is at most {}", longest_drawn));
  LossProcess process(DrawStream(seed, {"pattern", "model"}));
  process.use(model);
  for (std::uint64_t position = 1; position <= header.length; ++position) {
    if (process.hits(position)) builder.hit(position);
  }
  return std::move(builder).finish();
}

Pattern pattern_of_values(PatternHeader header, std::vector<PlacedValue> values) {
  PatternBuilder builder(header);
  std::ranges::stable_sort(values, {}, [](const PlacedValue& value) { return value.range.first; });
  if (form_of(header.effect) == Form::points) {
    std::vector<std::pair<std::uint64_t, std::uint64_t>> points;
    std::uint64_t hits = 0;
    for (const auto& [range, value, bounded] : values) {
      if (range.last > header.length) builder.hit(range.last);  // throws, quoting the user's own number
      header.check_hits(hits += range.last - range.first + 1);
    }
    points.reserve(hits);
    for (const auto& [range, value, bounded] : values) {
      for (std::uint64_t position = range.first; position <= range.last; ++position)
        points.emplace_back(position, value);
    }
    std::ranges::sort(points);
    points.erase(std::unique(points.begin(), points.end()), points.end());
    for (const auto& [position, value] : points) builder.hit(position, value);
    return std::move(builder).finish();
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto& [range, value, bounded] = values[i];
    const std::uint64_t next = i + 1 < values.size() ? values[i + 1].range.first : header.length + 1;
    builder.hit(range.last > header.length ? range.last : range.first, value);
    if (next <= range.last) throw InputError(fmt::format("position {} has two values", next));
    if (bounded && range.last < header.length && next > range.last + 1)
      builder.hit(range.last + 1, own_value);
  }
  return std::move(builder).finish();
}

Pattern pattern_with_value(PatternHeader header, const Pattern& hits, std::uint64_t value) {
  PatternBuilder builder(header);
  const bool levels = form_of(header.effect) == Form::levels;
  for (PatternCursor cursor(hits, PatternEnd::stop); cursor.hit() != no_position;) {
    std::uint64_t position = cursor.hit();
    builder.hit(position, value);
    for (cursor.advance(); levels && cursor.hit() == position + 1; cursor.advance()) ++position;
    if (levels && position < header.length) builder.hit(position + 1, own_value);
  }
  return std::move(builder).finish();
}

Pattern pattern_in_sequence(std::span<const std::shared_ptr<const Pattern>> parts, std::uint64_t most_hits) {
  PatternHeader header = parts.back()->header();
  header.length = 0;
  header.most_hits = most_hits;
  for (const auto& part : parts) {
    if (part->header().effect != header.effect || part->header().driven != header.driven)
      throw InputError("patterns in a sequence must have the same effect, and be driven the same way");
    header.length = checked_pattern_length(header.length + part->header().length);
  }
  PatternBuilder builder(header);
  std::uint64_t before = 0;
  for (const auto& part : parts) {
    PatternCursor cursor(*part, PatternEnd::stop);
    if (part->form() == Form::levels && before != 0 && cursor.hit() != 1) builder.hit(before + 1, own_value);
    for (; cursor.hit() != no_position; cursor.advance()) builder.hit(before + cursor.hit(), cursor.value());
    before += part->header().length;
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

}  // namespace linksmith::inline pattern
