#include "model/tc/tc_units.h"

#include <cmath>

#include <fmt/format.h>
#include "core/reading.h"
#include "core/units.h"

namespace linksmith::inline tc {

Probability tc_share(std::string_view text) {
  return parse_probability(Reading(text, "0.1%").unit().empty() ? std::string(text) + '%'
                                                                : std::string(text));
}

Duration tc_time(std::string_view text) {
  const Reading reading(text, "20ms");
  if (reading.unit().empty() && !reading.is_zero()) {
    reading.refuse(fmt::format(
        "has no unit, and is microseconds to tc before 6.9, nanoseconds after, and milliseconds in its "
        "manual: write {0}ns, {0}us or {0}ms",
        reading.number()));
  }
  return parse_duration(text);
}

Duration tc_slot_time(std::string_view text) {
  return parse_duration(Reading(text, "800us").unit().empty() ? std::string(text) + "ns" : std::string(text));
}

BitRate tc_rate(std::string_view text) {
  const Reading reading(text, "12mbit");
  const std::string unit = reading.unit().empty() ? "bit" : lowered(reading.unit());
  if (!unit.ends_with("bit") && !unit.ends_with("bps")) reading.refuse_unit();
  return parse_rate(reading.number() + unit.substr(0, unit.size() - 3) +
                    (unit.ends_with("bps") ? "B/s" : "bit"));
}

std::uint64_t tc_size(std::string_view text) {
  const Reading reading(text, "1000 or 64k");
  std::string unit = lowered(reading.unit());
  const std::size_t prefix = unit.empty() ? std::string::npos : std::string_view("kmg").find(unit.front());
  const bool prefixed = prefix != std::string::npos;
  if (prefixed) unit.erase(0, 1);
  if (!unit.empty() && unit != "b" && !(prefixed && unit == "bit")) reading.refuse_unit();
  const double size = std::ldexp(
      reading.real(), (prefixed ? 10 * (static_cast<int>(prefix) + 1) : 0) - (unit == "bit" ? 3 : 0));
  if (size >= 0x1p32) reading.refuse("is too large");
  return static_cast<std::uint64_t>(size);
}

}  // namespace linksmith::inline tc
