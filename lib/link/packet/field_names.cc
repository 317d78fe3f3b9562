#include "link/packet/field_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <span>
#include <vector>

#include "core/decimal_value.h"
#include "core/error.h"
#include "core/spelling.h"
#include "core/units.h"

namespace linksmith::inline packet {
namespace {

struct CodePoint {
  std::string_view name;
  std::uint8_t value;
};

// Where a value has two names, the first is written.
constexpr auto dscp_names = std::to_array<CodePoint>(
    {{"be", 0},    {"cs0", 0},   {"le", 1},    {"cs1", 8},   {"af11", 10},  {"af12", 12}, {"af13", 14},
     {"cs2", 16},  {"af21", 18}, {"af22", 20}, {"af23", 22}, {"cs3", 24},   {"af31", 26}, {"af32", 28},
     {"af33", 30}, {"cs4", 32},  {"af41", 34}, {"af42", 36}, {"af43", 38},  {"cs5", 40},  {"va", 44},
     {"ef", 46},   {"cs6", 48},  {"cs7", 56},  {"df", 0},    {"default", 0}});
constexpr auto ecn_names = std::to_array<CodePoint>(
    {{"not-ect", 0}, {"ect1", 1}, {"ect0", 2}, {"ce", 3}, {"ect(1)", 1}, {"ect(0)", 2}});
constexpr auto protocol_names = std::to_array<CodePoint>({{"icmp", 1},
                                                          {"igmp", 2},
                                                          {"tcp", 6},
                                                          {"udp", 17},
                                                          {"dccp", 33},
                                                          {"gre", 47},
                                                          {"esp", 50},
                                                          {"icmp6", 58},
                                                          {"icmpv6", 58},
                                                          {"ospf", 89},
                                                          {"vrrp", 112},
                                                          {"sctp", 132}});

std::uint8_t parse_code_point(std::string_view text, std::span<const CodePoint> names, std::uint8_t most,
                              std::string_view what) {
  const std::string word = lowered(trimmed(text));
  if (const auto found = std::ranges::find(names, word, &CodePoint::name); found != names.end())
    return found->value;
  if (word.find_first_of("0123456789") == 0) return static_cast<std::uint8_t>(parse_field(word, most));
  std::vector<std::string_view> known;
  for (const CodePoint& each : names) known.push_back(each.name);
  throw InputError(
      fmt::format("'{}' is not {} or a number up to {}{}", text, what, most, suggestion(word, known)));
}

std::string code_point_text(std::uint8_t value, std::span<const CodePoint> names) {
  const auto found = std::ranges::find(names, value, &CodePoint::value);
  return found == names.end() ? std::to_string(value) : std::string(found->name);
}

}  // namespace

std::uint32_t parse_field(std::string_view text, std::uint32_t most) {
  const std::string word = lowered(trimmed(text));
  if (!word.starts_with("0x")) return static_cast<std::uint32_t>(parse_count_within(word, 0, most));
  std::uint32_t value = 0;
  const char* const end = word.data() + word.size();
  const auto [stop, error] = std::from_chars(word.data() + 2, end, value, 16);
  require_range(error == std::errc() && stop == end && value <= most, text,
                fmt::format("it runs from 0 to {:#x}", most));
  return value;
}

std::uint8_t parse_dscp(std::string_view text) {
  return parse_code_point(text, dscp_names, 63, "a DSCP, such as ef or af41,");
}

std::uint8_t parse_ecn(std::string_view text) {
  return parse_code_point(text, ecn_names, 3, "an ECN code point");
}

std::uint8_t parse_protocol(std::string_view text) {
  return parse_code_point(text, protocol_names, 255, "an IP protocol");
}

std::string dscp_text(std::uint8_t dscp) { return code_point_text(dscp, dscp_names); }
std::string ecn_text(std::uint8_t ecn) { return code_point_text(ecn, ecn_names); }

}  // namespace linksmith::inline packet
