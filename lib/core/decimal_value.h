// Parses a number with a unit. The number is kept in decimal, so that "0.1 ms" is exactly 100000 ns.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace linksmith::inline core {

class DecimalValue {
 public:
  // `example` shows a good value in messages. Throws InputError unless `text` starts with a number.
  DecimalValue(std::string_view text, std::string_view example);

  const std::string& number() const noexcept { return number_; }
  // The unit without spaces; empty for a bare number.
  const std::string& unit() const noexcept { return unit_; }
  bool is_zero() const noexcept { return digits_ == 0; }

  // The number times `factor`. Throws unless that is an integer. `grain` is its unit, as in "nanoseconds".
  std::uint64_t whole(std::uint64_t factor, std::string_view grain) const;
  // The nearest double to the number times 10^`shift`.
  double real(int shift = 0) const;

  [[noreturn]] void refuse(std::string_view why) const;
  [[noreturn]] void refuse_unit() const;

 private:
  std::size_t read_digits(std::string_view text);
  std::size_t read_exponent(std::string_view text);

  std::string text_;
  std::string example_;
  std::string number_;
  std::string unit_;
  std::uint64_t digits_ = 0;
  int exponent_ = 0;
};

// Strips whitespace from both ends. No-break spaces, as pasted from a web page, count as whitespace.
std::string trimmed(std::string_view text);

// ASCII letters in lower case.
std::string lowered(std::string_view text);

}  // namespace linksmith::inline core
