// The effects that a pattern can apply, and the encoding of each effect's values.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include "core/quantities.h"

namespace linksmith::inline pattern {

// These values are stored in pattern files, and index effect_names.
enum class Effect : std::uint8_t {
  loss,
  duplicate,
  delay,
  rate,
  bit_error,
  reorder,
  trigger,
  loss_rate,
  queue,
  jitter,
  slot,
  aqm
};
enum class Driven : std::uint8_t { data, time };
enum class PatternEnd : std::uint8_t { stop, wrap, hold };

inline constexpr auto effect_names =
    std::to_array<std::string_view>({"loss", "duplicate", "delay", "rate", "bit-error", "reorder", "trigger",
                                     "loss-rate", "queue", "jitter", "slot", "aqm"});
inline constexpr auto driven_names = std::to_array<std::string_view>({"data", "time"});
inline constexpr auto pattern_end_names = std::to_array<std::string_view>({"stop", "wrap", "hold"});

// `hits` have no values. `points` have a value for one position. `levels` have one that holds until the next.
enum class Form : std::uint8_t { hits, points, levels };

constexpr Form form_of(Effect effect) noexcept {
  using enum Effect;
  if (effect == loss || effect == duplicate || effect == aqm) return Form::hits;
  return effect == bit_error || effect == reorder || effect == trigger ? Form::points : Form::levels;
}

// Times are in nanoseconds, rates in bit/s, and a loss rate is a fraction of `certain_loss`. These values are
// special:
inline constexpr std::uint64_t own_value =
    std::numeric_limits<std::uint64_t>::max();                  // use the link's own setting
inline constexpr std::uint64_t unlimited_rate = own_value - 1;  // a rate of 0 sends nothing
inline constexpr std::uint64_t skips_delay = 0;                 // as a reorder distance
inline constexpr std::uint64_t certain_loss = 1'000'000'000'000;

// Zigzag-encodes a signed jitter offset, with the sign in the lowest bit.
constexpr std::uint64_t jitter_value(Duration offset) noexcept {
  return static_cast<std::uint64_t>(offset.count() < 0 ? -2 * offset.count() - 1 : 2 * offset.count());
}
constexpr Duration jitter_offset(std::uint64_t value) noexcept {
  const auto half = static_cast<std::int64_t>((value + 1) / 2);
  return Duration(value % 2 == 0 ? half : -half);
}

bool is_valid_value(Effect effect, Driven driven, std::uint64_t value) noexcept;
// Throws InputError, also for a value out of range.
std::uint64_t parse_value(Effect effect, Driven driven, std::string_view text);
// Exact: parse_value() gives the value back.
std::string value_text(Effect effect, std::uint64_t value);

// For scripts: a JSON value, and the name of its unit.
std::string value_json(Effect effect, std::uint64_t value);
std::string_view json_unit(Effect effect);

}  // namespace linksmith::inline pattern
