// Parses and formats quantities. A parser's InputError quotes the text; the caller adds the source location.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/quantities.h"

namespace linksmith::inline core {

BitRate parse_rate(std::string_view text);
Duration parse_duration(std::string_view text);
Probability parse_probability(std::string_view text);
// A bare number is bytes.
std::uint64_t parse_bytes(std::string_view text);
std::uint64_t parse_count(std::string_view text);
bool parse_switch(std::string_view text);

// A plain number, such as 0.002 or 1e-6.
double parse_number(std::string_view text);

// Throws an InputError unless `in_range`. `range` describes the valid range in the message.
void require_range(bool in_range, std::string_view text, std::string_view range);

inline constexpr BitRate slowest_rate{1000};
inline constexpr BitRate fastest_rate{400'000'000'000};
inline constexpr Duration longest_delay = std::chrono::seconds(60);

// These also enforce the limits above.
BitRate parse_link_rate(std::string_view text);
Duration parse_delay(std::string_view text);

// `what` is the subject of the error message "... runs from LEAST to MOST".
std::uint64_t parse_count_within(std::string_view text, std::uint64_t least, std::uint64_t most,
                                 std::string_view what = "it");
std::uint64_t parse_positive_count(std::string_view text);
// A TCP or UDP port, from 1 to 65535.
std::uint16_t parse_port_number(std::string_view text);
// Both limits are inclusive.
Duration parse_duration_within(std::string_view text, Duration least, std::chrono::hours most);
// Parses --duration, which is more than 0 and at most ten years.
Duration parse_running_time(std::string_view text);
// More than 0, and at most a day.
Duration parse_time_limit(std::string_view text);

// Whether `text` is "none", "off" or "0", any of which turns a key off.
bool is_none(std::string_view text);
bool is_time_unit(std::string_view unit);

// Exact: parsing the result gives the value back.
std::string to_text(BitRate rate);
std::string to_text(Duration duration);
std::string to_text(Probability probability);

// Rounded, for measurements.
std::string rounded_rate(double bits_per_second);
std::string rounded_frame_rate(double frames_a_second);
std::string rounded_time(double seconds);
std::string rounded_percent(double fraction);
std::string rounded_bytes(std::uint64_t bytes);

}  // namespace linksmith::inline core
