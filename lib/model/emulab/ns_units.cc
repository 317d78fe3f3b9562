#include "model/emulab/ns_units.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

#include "core/decimal_value.h"
#include "core/error.h"
#include "core/units.h"
#include "link/packet/ip_address.h"
#include "model/yaml_format/schedule_reader.h"

namespace linksmith::inline emulab {
namespace {

// Scripts compute values in floating point, so excess precision is rounded rather than refused.
struct NumberWithUnit {
  double number = 0;
  std::string unit;
};

NumberWithUnit split_number(std::string_view given, std::string_view example) {
  const std::string text = trimmed(given);
  NumberWithUnit figure;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), figure.number);
  if (error != std::errc{} || !std::isfinite(figure.number) || figure.number < 0)
    throw InputError(fmt::format("'{}' is not {}", text, example));
  figure.unit = trimmed(end);
  return figure;
}

std::string whole_text(double number, std::string_view unit) { return fmt::format("{:.0f}{}", number, unit); }

}  // namespace

BitRate ns_rate(std::string_view text) {
  constexpr std::string_view example = "a bandwidth such as 100Mb, 64kb or 1.5Gbps";
  if (text == "*" || text == "~") return {};
  auto [number, unit] = split_number(text, example);
  const std::size_t power = unit.empty() ? std::string::npos : std::string_view("kKmMgG").find(unit[0]);
  if (power != std::string::npos) {
    number *= std::array{1e3, 1e6, 1e9}[power / 2];
    unit.erase(0, 1);
  }
  if (unit == "B" || unit == "Bps")
    throw InputError(fmt::format("'{}' is in bytes, which Emulab does not take; write {}", text, example));
  if (!unit.empty() && unit != "b" && unit != "bps" && unit != "bit")
    throw InputError(fmt::format("'{}' is not {}", text, example));
  if (number > 0 && number < 1) throw InputError(fmt::format("'{}' is under 1 bit/s", text));
  return parse_link_rate(whole_text(number, "bit"));
}

Duration ns_delay(std::string_view text) {
  constexpr std::string_view example = "a delay such as 20ms, or 0.02 for seconds";
  const auto [number, unit] = split_number(text, example);
  if (!unit.empty() && !is_time_unit(unit)) throw InputError(fmt::format("'{}' is not {}", text, example));
  const double nanoseconds =
      number * static_cast<double>(parse_duration("1" + (unit.empty() ? "s" : unit)).count());
  require_range(nanoseconds <= static_cast<double>(longest_delay.count()), text,
                "a delay is at most 60s, and a bare number is seconds");
  return Duration(std::llround(nanoseconds));
}

Duration ns_time(std::string_view text) {
  double seconds = 0;
  for (std::string rest = trimmed(text); !rest.empty() || text.empty();) {
    const auto [number, after] = split_number(rest, "a time such as 2.5 or 1h20m3s");
    const std::size_t unit_size = std::min(after.find_first_of("0123456789"), after.size());
    const std::string unit = after.substr(0, unit_size);
    if (!unit.empty() && unit != "h" && unit != "m" && unit != "s" && unit != "ms")
      throw InputError(fmt::format("'{}' is not a time such as 2.5 or 1h20m3s", text));
    seconds += number * (unit == "h" ? 3600 : unit == "m" ? 60 : unit == "ms" ? 1e-3 : 1);
    rest = after.substr(unit_size);
  }
  return parse_event_time(fmt::format("{:.9f}s", seconds));
}

Probability ns_loss(std::string_view text) {
  constexpr std::string_view example = "a loss, which is a fraction from 0 to 1";
  const auto [number, unit] = split_number(text, example);
  if (!unit.empty() || number > 1) throw InputError(fmt::format("'{}' is not {}", text, example));
  return {number};
}

unsigned ns_netmask(std::string_view text) {
  const std::optional<IpAddress> address = ip_address_in(text);
  const auto mask = static_cast<std::uint32_t>(address && !address->v6 ? address->number : 0);
  if (mask == 0 || std::countl_one(mask) != std::popcount(mask))
    throw InputError(fmt::format("'{}' is not a netmask such as 255.255.255.0", text));
  return static_cast<unsigned>(std::popcount(mask));
}

}  // namespace linksmith::inline emulab
