#include "link/pattern/effect.h"

#include <fmt/format.h>

#include <cmath>

#include "core/decimal_value.h"
#include "core/units.h"

namespace linksmith::inline pattern {
namespace {

struct Scale {
  std::uint64_t most;
  std::string_view range;
  std::string_view json_unit;
};

Scale scale_of(Effect effect) {
  using enum Effect;
  switch (effect) {
    case delay:
      return {static_cast<std::uint64_t>(longest_delay.count()), "it runs from 0 to 60s", "ns"};
    // A distribution reaches four times its jitter.
    case jitter:
      return {jitter_value(4 * longest_delay), "it runs from -240s to 240s", "ns"};
    case slot:
      return {static_cast<std::uint64_t>(5 * longest_delay.count()), "it runs from 0 to 300s", "ns"};
    case rate:
      return {fastest_rate.bits_per_second,
              "rates run from 1kbit to 400Gbit, or are 'unlimited'; only a time-driven rate can be 0",
              "bit/s"};
    case bit_error:
      return {64 * mebibyte - 1, "bits run from 0 to 67108863", "bit"};
    case reorder:
      return {32767, "it runs from 1 to 32767 packets, or is 'early'", "packets"};
    case loss_rate:
      return {certain_loss, "it runs from 0 to 100%", "fraction"};
    case queue:
      return {1'000'000'000, "a queue holds at most 1000000000 packets", "packets"};
    default:
      return {std::uint64_t{1} << 53U, "it runs from 0 to 2^53", "number"};
  }
}

std::uint64_t unchecked_value(Effect effect, const std::string& text) {
  using enum Effect;
  switch (effect) {
    case delay:
    case slot:
      return static_cast<std::uint64_t>(parse_duration(text).count());
    case jitter:
      return jitter_value(text.starts_with('-') ? -parse_duration(text.substr(1)) : parse_duration(text));
    case rate:
      return parse_rate(text).bits_per_second;
    case loss_rate:
      return static_cast<std::uint64_t>(std::llround(parse_probability(text).fraction * certain_loss));
    default:
      return parse_count(text.ends_with("packets") ? text.substr(0, text.rfind("packets")) : text);
  }
}

}  // namespace

bool is_valid_value(Effect effect, Driven driven, std::uint64_t value) noexcept {
  if (value == own_value) return form_of(effect) == Form::levels;
  if (effect == Effect::rate && value == unlimited_rate) return true;
  if (effect == Effect::rate && value < slowest_rate.bits_per_second)
    return value == 0 && driven == Driven::time;
  return value <= scale_of(effect).most;
}

std::uint64_t parse_value(Effect effect, Driven driven, std::string_view text) {
  const std::string word = lowered(trimmed(text));
  if (word == "own" && form_of(effect) == Form::levels) return own_value;
  if (effect == Effect::rate && (word == "unlimited" || word == "none")) return unlimited_rate;
  if (effect == Effect::reorder && word == "early") return skips_delay;
  const std::uint64_t value = unchecked_value(effect, trimmed(text));
  const bool special = value >= unlimited_rate || (effect == Effect::reorder && value == skips_delay);
  require_range(!special && is_valid_value(effect, driven, value), text, scale_of(effect).range);
  return value;
}

std::string value_text(Effect effect, std::uint64_t value) {
  using enum Effect;
  if (value == own_value) return "own";
  switch (effect) {
    case delay:
    case slot:
      return to_text(Duration(value));
    case jitter:
      return (value % 2 == 0 ? "" : "-") + to_text(std::chrono::abs(jitter_offset(value)));
    case rate:
      return value == unlimited_rate ? "unlimited" : to_text(BitRate{value});
    case loss_rate:
      return to_text(Probability{static_cast<double>(value) / certain_loss});
    default:
      return effect == reorder && value == skips_delay ? "early" : std::to_string(value);
  }
}

std::string value_json(Effect effect, std::uint64_t value) {
  if (value >= unlimited_rate || (effect == Effect::reorder && value == skips_delay))
    return '"' + value_text(effect, value) + '"';
  if (effect == Effect::loss_rate) return fmt::format("{}", static_cast<double>(value) / certain_loss);
  return effect == Effect::jitter ? std::to_string(jitter_offset(value).count()) : std::to_string(value);
}

std::string_view json_unit(Effect effect) { return scale_of(effect).json_unit; }

}  // namespace linksmith::inline pattern
