#include "model/pattern_files/clock_time.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <ctime>
#include <utility>

#include "core/decimal_value.h"
#include "core/error.h"

namespace linksmith::inline pattern_files {
namespace {

// strptime() formats. Those without a year are for syslog, and for ctime(), which puts the year after the
// time.
constexpr std::array date_forms{"%Y-%m-%d",  "%Y/%m/%d",     "%Y.%m.%d",    "%d.%m.%Y",    "%d.%m.%y",
                                "%d %b %Y",  "%d-%b-%Y",     "%d-%b-%y",    "%d/%b/%Y",    "%b %d %Y",
                                "%b %d, %Y", "%a, %d %b %Y", "%a %d %b %Y", "%a %b %d %Y", "%a %b %d",
                                "%b %d",     "%Y%m%d"};
constexpr std::array ordered_forms{std::array{"%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y"},
                                   std::array{"%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y"}};

std::tm first_day() {
  std::tm parts{};
  parts.tm_year = 71;
  parts.tm_mday = 1;
  return parts;
}

// Returns the text after the date, or null if `text` does not start with a date in `form`.
const char* read_date(const std::string& text, const char* form, std::tm& parts) {
  const char* const rest = strptime(text.c_str(), form, &parts);
  return parts.tm_year >= 70 && parts.tm_year <= 190 ? rest : nullptr;
}

// Reads all of `text`: a time in `form`, then perhaps a fraction, AM or PM, a zone and a year.
std::optional<Duration> read_time(const char* text, const char* form, std::tm parts,
                                  bool needs_fraction = false) {
  const char* rest = strptime(text, form, &parts);
  if (rest == nullptr) return std::nullopt;
  double fraction = 0;
  if (*rest == '.' || *rest == ',') {
    for (double digit = 0.1; *++rest >= '0' && *rest <= '9'; digit /= 10) fraction += digit * (*rest - '0');
  } else if (needs_fraction) {
    return std::nullopt;
  }
  const auto take = [&](const char* part) {
    const char* const after = strptime(rest, part, &parts);
    if (after != nullptr) rest = after;
    return after != nullptr;
  };
  if (take(" AM") || take(" am")) parts.tm_hour %= 12;
  if (take(" PM") || take(" pm")) parts.tm_hour = parts.tm_hour % 12 + 12;
  take(" %z");
  if (*rest == ' ') take(" %Y");
  if (*rest != '\0' || parts.tm_year < 70 || parts.tm_year > 190) return std::nullopt;
  const std::chrono::seconds zone(parts.tm_gmtoff);
  return std::chrono::seconds(timegm(&parts)) - zone + Duration(std::llround(fraction * 1e9));
}

std::optional<Duration> read_dated(const std::string& text, const char* date_form) {
  std::tm parts = first_day();
  const char* const rest = read_date(text, date_form, parts);
  const std::size_t gap = rest == nullptr ? 0 : std::strspn(rest, "T _,:");
  if (gap == 0) return std::nullopt;
  for (const char* const form : {"%T", "%H.%M.%S", "%H-%M-%S", "%H:%M", "%H%M%S"}) {
    if (const std::optional<Duration> time = read_time(rest + gap, form, parts)) return time;
  }
  return std::nullopt;
}

}  // namespace

// Only time differences matter, so a time zone name can be ignored as long as it never changes.
std::string ClockReader::without_zone_name(std::string text) {
  const std::size_t start = text.find_first_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ", text.rfind(':'));
  if (start == std::string::npos) return text;
  const std::string name = text.substr(start, text.find_first_of(" +-", start) - start);
  if (name.size() < 3) return text;
  if (const std::string before = std::exchange(zone_name_, name); !before.empty() && before != name)
    throw InputError(
        fmt::format("the zone changes from {} to {}; write it as an offset, such as +01:00", before, name));
  return trimmed(
      text.erase(start - (text[start - 1] == ' ' ? 1 : 0), name.size() + (text[start - 1] == ' ' ? 1 : 0)));
}

std::optional<Duration> ClockReader::read(const std::string& cell) {
  const std::string text = without_zone_name(cell);
  const std::size_t gap = text.find_first_of("T_ ");
  const bool has_date = gap >= 8 && gap < text.size() - 1 && text.find_first_of("0123456789", gap) == gap + 1;
  if (text.find(':') == std::string::npos && !has_date) return std::nullopt;
  if (is_time_of_day(text)) {
    if (const std::optional<Duration> time = read_time(text.c_str(), "%T", first_day())) return time;
    // MM:SS needs a fraction; without one it could be HH:MM.
    if (const std::optional<Duration> time = read_time(text.c_str(), "%M:%S", first_day(), true)) return time;
  }
  for (const char* const form : date_forms) {
    if (const std::optional<Duration> time = read_dated(text, form)) return time;
  }
  used_order_ = used_order_ || text.find_first_of("/-") <= 2;
  for (const char* const form : ordered_forms.at(static_cast<std::size_t>(order_))) {
    if (const std::optional<Duration> time = read_dated(text, form)) return time;
  }
  throw InputError(fmt::format(
      "'{}' is not a time such as 10:00:01.5 or 2024-01-31 10:00:01.5; write it so, or as a number", cell));
}

bool is_date(const std::string& text) {
  const auto fits = [&](const char* form) {
    std::tm parts = first_day();
    const char* const rest = read_date(text, form, parts);
    return rest != nullptr && *rest == '\0';
  };
  return text.size() >= 8 &&
         (std::ranges::any_of(date_forms, fits) || std::ranges::any_of(ordered_forms[0], fits) ||
          std::ranges::any_of(ordered_forms[1], fits));
}

bool is_time_of_day(std::string_view text) { return text.find(':') <= 2; }

}  // namespace linksmith::inline pattern_files
