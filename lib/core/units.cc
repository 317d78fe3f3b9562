#include "core/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <initializer_list>
#include <optional>
#include <span>

#include "core/decimal_value.h"
#include "core/error.h"

namespace linksmith::inline core {
namespace {

struct Unit {
  std::string_view name;
  std::uint64_t factor;
};

constexpr std::uint64_t kilo = 1000;
constexpr std::uint64_t mega = kilo * kilo;
constexpr std::uint64_t giga = kilo * mega;

// Longer names first, since these match as prefixes.
constexpr auto prefixes = std::to_array<Unit>({{"kilo", kilo},
                                               {"mega", mega},
                                               {"giga", giga},
                                               {"ki", kibibyte},
                                               {"mi", mebibyte},
                                               {"gi", gibibyte},
                                               {"ti", kibibyte * gibibyte},
                                               {"k", kilo},
                                               {"m", mega},
                                               {"g", giga},
                                               {"t", kilo * giga}});

constexpr auto time_units = std::to_array<Unit>({{"ns", 1},
                                                 {"nsec", 1},
                                                 {"nanosecond", 1},
                                                 {"us", kilo},
                                                 {"\u00b5s", kilo},
                                                 {"\u03bcs", kilo},
                                                 {"usec", kilo},
                                                 {"microsecond", kilo},
                                                 {"ms", mega},
                                                 {"msec", mega},
                                                 {"s", giga},
                                                 {"millisecond", mega},
                                                 {"sec", giga},
                                                 {"second", giga},
                                                 {"min", 60 * giga},
                                                 {"h", 3600 * giga},
                                                 {"minute", 60 * giga},
                                                 {"hour", 3600 * giga}});

// For output, largest first.
constexpr auto shown_rates =
    std::to_array<Unit>({{"Gbit", giga}, {"Mbit", mega}, {"kbit", kilo}, {"bit", 1}});
constexpr auto shown_times = std::to_array<Unit>({{"s", giga}, {"ms", mega}, {"us", kilo}, {"ns", 1}});
constexpr auto shown_sizes =
    std::to_array<Unit>({{"GiB", gibibyte}, {"MiB", mebibyte}, {"KiB", kibibyte}, {"B", 1}});

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, text) != words.end();
}

std::optional<std::uint64_t> nanoseconds_in(std::string_view unit) {
  const std::string name = lowered(unit);
  for (const Unit& known : time_units) {
    if (name == known.name || (known.name.size() > 2 && name == std::string(known.name) + 's')) {
      return known.factor;
    }
  }
  return std::nullopt;
}

// Takes a multiplier such as "M" or "Ki" off the front of `unit`.
std::uint64_t take_prefix(std::string_view& unit) {
  const std::string name = lowered(unit);
  for (const Unit& prefix : prefixes) {
    if (name.starts_with(prefix.name)) {
      unit.remove_prefix(prefix.name.size());
      return prefix.factor;
    }
  }
  return 1;
}

std::string_view without_per_second(std::string_view unit) {
  const std::string name = lowered(unit);
  for (const std::string_view ending : {"/sec", "/s", "ps"}) {
    if (name.ends_with(ending)) return unit.substr(0, unit.size() - ending.size());
  }
  return unit;
}

bool names_bytes(std::string_view unit) { return unit == "B" || is_one_of(lowered(unit), {"byte", "bytes"}); }
bool names_bits(std::string_view unit) { return is_one_of(lowered(unit), {"bit", "bits"}); }

const Unit& unit_for(double value, std::span<const Unit> units) {
  const auto fits = [&](const Unit& unit) { return std::abs(value) >= static_cast<double>(unit.factor); };
  const auto found = std::ranges::find_if(units, fits);
  return found == units.end() ? units.back() : *found;
}

std::string exact_text(std::uint64_t value, std::span<const Unit> units) {
  if (value == 0) return "0";
  const Unit& unit = unit_for(static_cast<double>(value), units);
  // Adding the factor keeps the leading zeros of the decimals.
  std::string decimals = std::to_string(unit.factor + value % unit.factor).substr(1);
  decimals.erase(decimals.find_last_not_of('0') + 1);
  return fmt::format("{}{}{}{}", value / unit.factor, decimals.empty() ? "" : ".", decimals, unit.name);
}

std::string rounded_text(double value, std::span<const Unit> units, int digits) {
  // Rounding may carry into the next unit.
  const Unit& unit = unit_for(value * (1 + 0.5 * std::pow(10, -digits)), units);
  const double number = value / static_cast<double>(unit.factor);
  // A number beyond the largest unit gets more digits, not an exponent.
  const int whole_digits = static_cast<int>(fmt::formatted_size("{:.0f}", std::abs(number)));
  return fmt::format("{:.{}g} {}", number, std::max(digits, whole_digits), unit.name);
}

}  // namespace

BitRate parse_rate(std::string_view text) {
  if (is_one_of(lowered(trimmed(text)), {"none", "unlimited"})) return {};
  const DecimalValue decimal(text, "100Mbit or 12.5MB/s");
  if (decimal.unit().empty()) {
    if (decimal.is_zero()) return {};
    decimal.refuse(fmt::format("has no unit: write {0}bit, {0}kbit, {0}Mbit or {0}Gbit", decimal.number()));
  }
  if (decimal.unit().ends_with("BPS")) {
    decimal.refuse("could be bits or bytes a second: write the unit as in 100Mbit or 100MB/s");
  }
  std::string_view unit = without_per_second(decimal.unit());
  if (unit.empty()) decimal.refuse_unit();
  const std::uint64_t factor = take_prefix(unit);
  const bool bytes = names_bytes(unit);
  if (!bytes && !unit.empty() && unit != "b" && !names_bits(unit)) decimal.refuse_unit();
  return {decimal.whole(bytes ? factor * 8 : factor, "bits a second")};
}

std::uint64_t parse_count_within(std::string_view text, std::uint64_t least, std::uint64_t most,
                                 std::string_view what) {
  const std::uint64_t count = parse_count(text);
  require_range(count >= least && count <= most, text,
                fmt::format("{} runs from {} to {}", what, least, most));
  return count;
}

std::uint64_t parse_positive_count(std::string_view text) {
  const std::uint64_t count = parse_count(text);
  require_range(count != 0, text, "it is at least 1");
  return count;
}

std::uint16_t parse_port_number(std::string_view text) {
  return static_cast<std::uint16_t>(parse_count_within(text, 1, 65535, "a port"));
}

Duration parse_duration_within(std::string_view text, Duration least, std::chrono::hours most) {
  const Duration time = parse_duration(text);
  require_range(time >= least && time <= most, text,
                fmt::format("it runs from {} to {}h", to_text(least), most.count()));
  return time;
}

Duration parse_running_time(std::string_view text) {
  const Duration time = parse_duration(text);
  require_range(time > Duration::zero() && time <= std::chrono::days(3650), text,
                "it is more than 0, and at most ten years");
  return time;
}

Duration parse_time_limit(std::string_view text) {
  const Duration time = parse_duration(text);
  require_range(time > Duration::zero() && time <= std::chrono::hours(24), text,
                "it is more than 0, and at most 24 hours");
  return time;
}

bool is_none(std::string_view text) { return is_one_of(lowered(trimmed(text)), {"none", "off", "0"}); }

bool is_time_unit(std::string_view unit) { return nanoseconds_in(unit).has_value(); }

Duration parse_duration(std::string_view text) {
  const DecimalValue decimal(text, "20ms, 250us or 1.5s");
  if (decimal.unit().empty()) {
    if (decimal.is_zero()) return {};
    decimal.refuse(fmt::format("has no unit: write {0}us, {0}ms or {0}s", decimal.number()));
  }
  const std::optional<std::uint64_t> factor = nanoseconds_in(decimal.unit());
  if (!factor) decimal.refuse_unit();
  const std::uint64_t nanoseconds = decimal.whole(*factor, "nanoseconds");
  // About 31 years: sums of a few durations and a timestamp still fit.
  if (nanoseconds > giga * giga) decimal.refuse("is too large");
  return Duration(nanoseconds);
}

Probability parse_probability(std::string_view text) {
  const DecimalValue decimal(text, "0.1%");
  if (decimal.unit().empty()) {
    if (decimal.is_zero()) return {};
    if (decimal.real() > 1) decimal.refuse(fmt::format("has no unit: write {}%", decimal.number()));
    decimal.refuse(
        fmt::format("has no unit: write {}% if it is a percentage, or {:.15g}% if it is a fraction",
                    decimal.number(), decimal.real(2)));
  }
  if (!is_one_of(lowered(decimal.unit()), {"%", "percent"})) decimal.refuse_unit();
  const double fraction = decimal.real(-2);
  if (fraction > 1) decimal.refuse("is more than 100%");
  return {fraction};
}

std::uint64_t parse_bytes(std::string_view text) {
  const DecimalValue decimal(text, "3000B, 64KiB or 2GiB");
  std::string_view unit = decimal.unit();
  const std::uint64_t factor = take_prefix(unit);
  if (unit.empty() || names_bytes(unit)) return decimal.whole(factor, "bytes");
  if (unit == "b") decimal.refuse("could be bits or bytes: write the unit as in 64kB or 64kbit");
  if (!names_bits(unit)) decimal.refuse_unit();
  const std::uint64_t bits = decimal.whole(factor, "bytes");
  if (bits % 8 != 0) decimal.refuse("is not a whole number of bytes");
  return bits / 8;
}

std::uint64_t parse_count(std::string_view text) {
  const DecimalValue decimal(text, "7");
  if (!decimal.unit().empty()) decimal.refuse("is not a whole number");
  return decimal.whole(1, "units");
}

bool parse_switch(std::string_view text) {
  const std::string word = lowered(trimmed(text));
  if (is_one_of(word, {"true", "yes", "on", "1"})) return true;
  if (is_one_of(word, {"false", "no", "off", "0"})) return false;
  throw InputError(fmt::format("'{}' is neither true nor false", text));
}

double parse_number(std::string_view text) {
  const DecimalValue decimal(text, "0.002 or 1e-6");
  if (!decimal.unit().empty()) decimal.refuse("is not a plain number");
  return decimal.real();
}

void require_range(bool in_range, std::string_view text, std::string_view range) {
  if (!in_range) throw InputError(fmt::format("'{}' is out of range: {}", trimmed(text), range));
}

BitRate parse_link_rate(std::string_view text) {
  const BitRate rate = parse_rate(text);
  require_range(!rate.limited() || (rate >= slowest_rate && rate <= fastest_rate), text,
                "rates run from 1kbit to 400Gbit, and 0 means no limit");
  return rate;
}

Duration parse_delay(std::string_view text) {
  const Duration delay = parse_duration(text);
  require_range(delay <= longest_delay, text, "it runs from 0 to 60s");
  return delay;
}

std::string to_text(BitRate rate) { return exact_text(rate.bits_per_second, shown_rates); }

std::string to_text(Duration duration) {
  return exact_text(static_cast<std::uint64_t>(duration.count()), shown_times);
}

std::string to_text(Probability probability) { return fmt::format("{:.15g}%", probability.fraction * 100); }

std::string rounded_rate(double bits_per_second) {
  return rounded_text(bits_per_second, shown_rates, 5) + "/s";
}

std::string rounded_frame_rate(double frames_a_second) {
  const int step = frames_a_second >= 999'995 ? 2 : frames_a_second >= 999.995 ? 1 : 0;
  return fmt::format("{:.5g} {}pps", frames_a_second / std::pow(1000, step),
                     std::array{"", "k", "M"}[static_cast<std::size_t>(step)]);
}

std::string rounded_time(double seconds) {
  return rounded_text(std::round(seconds * static_cast<double>(giga)), shown_times, 5);
}

std::string rounded_percent(double fraction) { return fmt::format("{:.3g}%", fraction * 100); }

std::string rounded_bytes(std::uint64_t bytes) {
  return rounded_text(static_cast<double>(bytes), shown_sizes, 4);
}

}  // namespace linksmith::inline core
