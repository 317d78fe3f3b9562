#include "model/tc/tc_units.h"

#include <fmt/format.h>

#include <cmath>

#include "core/decimal_value.h"
#include "core/units.h"

namespace linksmith::inline tc {

Probability tc_percent(std::string_view text) {
  return parse_probability(DecimalValue(text, "0.1%").unit().empty() ? std::string(text) + '%'
                                                                     : std::string(text));
}

Duration tc_time(std::string_view text) {
  const DecimalValue decimal(text, "20ms");
  if (decimal.unit().empty() && !decimal.is_zero()) {
    decimal.refuse(fmt::format(
        "has no unit, and is microseconds to tc before 6.9, nanoseconds after, and milliseconds in its "
        "manual: write {0}ns, {0}us or {0}ms",
        decimal.number()));
  }
  return parse_duration(text);
}

Duration tc_slot_time(std::string_view text) {
  return parse_duration(DecimalValue(text, "800us").unit().empty() ? std::string(text) + "ns"
                                                                   : std::string(text));
}

BitRate tc_rate(std::string_view text) {
  const DecimalValue decimal(text, "12mbit");
  const std::string unit = decimal.unit().empty() ? "bit" : lowered(decimal.unit());
  if (!unit.ends_with("bit") && !unit.ends_with("bps")) decimal.refuse_unit();
  return parse_rate(decimal.number() + unit.substr(0, unit.size() - 3) +
                    (unit.ends_with("bps") ? "B/s" : "bit"));
}

std::uint64_t tc_size(std::string_view text) {
  const DecimalValue decimal(text, "1000 or 64k");
  std::string unit = lowered(decimal.unit());
  const std::size_t prefix = unit.empty() ? std::string::npos : std::string_view("kmg").find(unit.front());
  const bool prefixed = prefix != std::string::npos;
  if (prefixed) unit.erase(0, 1);
  if (!unit.empty() && unit != "b" && !(prefixed && unit == "bit")) decimal.refuse_unit();
  const double size = std::ldexp(
      decimal.real(), (prefixed ? 10 * (static_cast<int>(prefix) + 1) : 0) - (unit == "bit" ? 3 : 0));
  if (size >= 0x1p32) decimal.refuse("is too large");
  return static_cast<std::uint64_t>(size);
}

}  // namespace linksmith::inline tc
