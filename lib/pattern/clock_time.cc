#include "pattern/clock_time.h"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <ctime>

#include "base/error.h"

namespace linksmith {

std::optional<Duration> read_clock_time(const std::string& text) {
  if (text.find(':') == std::string::npos) return std::nullopt;
  // The last needs its fraction, or it could be hours and minutes.
  constexpr std::array forms{"%Y-%m-%dT%T", "%Y-%m-%d %T", "%T", "%M:%S"};
  for (const char* const form : forms) {
    std::tm parts{};
    parts.tm_year = 70;
    parts.tm_mday = 1;
    const char* rest = strptime(text.c_str(), form, &parts);
    if (rest == nullptr || parts.tm_year < 70 || parts.tm_year > 190) continue;
    const bool has_fraction = *rest == '.' || *rest == ',';
    double fraction = 0;
    if (has_fraction) {
      for (double digit = 0.1; *++rest >= '0' && *rest <= '9'; digit /= 10) fraction += digit * (*rest - '0');
    }
    if (*rest != '\0') rest = strptime(rest, "%z", &parts);
    if (rest == nullptr || *rest != '\0' || (form == forms.back() && !has_fraction)) continue;
    const std::chrono::seconds zone(parts.tm_gmtoff);
    return std::chrono::seconds(timegm(&parts)) - zone + Duration(std::llround(fraction * 1e9));
  }
  throw InputError(fmt::format(
      "'{}' is not a time such as 10:00:01.5 or 2024-01-31 10:00:01.5; write it so, or as a number", text));
}

}  // namespace linksmith
