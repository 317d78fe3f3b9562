#include "core/decimal_value.h"

#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <charconv>
#include <limits>

#include "core/error.h"
#include "core/quantities.h"

namespace linksmith::inline core {
namespace {

constexpr std::uint64_t largest = std::numeric_limits<std::uint64_t>::max();
constexpr int largest_exponent = 40;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

}  // namespace

std::string trimmed(std::string_view text) {
  std::string plain(text);
  if (plain.find_first_of("\xc2\xe2") == std::string::npos) return boost::trim_copy(plain);
  for (const char* blank : {"\u00a0", "\u202f", "\u2009"}) boost::replace_all(plain, blank, " ");
  return boost::trim_copy(plain);
}

std::string lowered(std::string_view text) { return boost::to_lower_copy(std::string(text)); }

DecimalValue::DecimalValue(std::string_view text, std::string_view example)
    : text_(trimmed(text)), example_(example) {
  if (text_.empty()) throw InputError(fmt::format("the value is missing; write one such as {}", example_));
  if (text_.starts_with('-') || text_.starts_with("\u2212")) refuse("is negative");
  std::string_view rest = text_;
  if (rest.starts_with('+')) rest.remove_prefix(1);
  std::size_t used = read_digits(rest);
  if (rest.substr(used).starts_with(',')) {
    refuse("has a comma, which could mark decimals or thousands; use a decimal point and no separators");
  }
  used += read_exponent(rest.substr(used));
  number_ = rest.substr(0, used);
  unit_ = boost::replace_all_copy(std::string(rest.substr(used)), " ", "");
}

std::size_t DecimalValue::read_digits(std::string_view text) {
  bool point = false;
  bool any = false;
  std::size_t used = 0;
  for (; used < text.size(); ++used) {
    const char c = text[used];
    if (c == '.' && !point) {
      point = true;
    } else if (is_digit(c)) {
      const Uint128 longer = Uint128{digits_} * 10 + static_cast<unsigned>(c - '0');
      if (longer > largest) refuse(point ? "has too many digits" : "is too large");
      digits_ = static_cast<std::uint64_t>(longer);
      exponent_ -= point ? 1 : 0;
      any = true;
    } else {
      break;
    }
  }
  if (!any) refuse(fmt::format("is not a number; write a value such as {}", example_));
  if (exponent_ < -largest_exponent) refuse("has too many digits");
  return used;
}

std::size_t DecimalValue::read_exponent(std::string_view text) {
  if (!text.starts_with('e') && !text.starts_with('E')) return 0;
  const char* first = text.data() + (text.substr(1).starts_with('+') ? 2 : 1);
  int power = 0;
  const auto [end, error] = std::from_chars(first, text.data() + text.size(), power);
  if (error == std::errc::invalid_argument) return 0;
  if (error != std::errc{} || power > largest_exponent || power < -largest_exponent)
    refuse("is out of range");
  exponent_ += power;
  return static_cast<std::size_t>(end - text.data());
}

std::uint64_t DecimalValue::whole(std::uint64_t factor, std::string_view grain) const {
  Uint128 value = Uint128{digits_} * factor;
  for (int power = exponent_; power < 0; ++power) {
    if (value % 10 != 0) refuse(fmt::format("is not a whole number of {}", grain));
    value /= 10;
  }
  for (int power = exponent_; power > 0 && value <= largest; --power) value *= 10;
  if (value > largest) refuse("is too large");
  return static_cast<std::uint64_t>(value);
}

double DecimalValue::real(int shift) const {
  const std::string scientific = fmt::format("{}e{}", digits_, exponent_ + shift);
  double value = 0;
  std::from_chars(scientific.data(), scientific.data() + scientific.size(), value);
  return value;
}

void DecimalValue::refuse(std::string_view why) const {
  throw InputError(fmt::format("'{}' {}", text_, why));
}

void DecimalValue::refuse_unit() const {
  refuse(fmt::format("has the unknown unit '{}'; write a value such as {}", unit_, example_));
}

}  // namespace linksmith::inline core
