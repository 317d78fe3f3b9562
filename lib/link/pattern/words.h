// Decodes the 16-bit words of the pattern file format, which docs/patterns.md describes.
#pragma once

#include <array>
#include <cstdint>

#include "link/pattern/effect.h"

namespace linksmith::inline pattern::words {

inline constexpr std::uint16_t flag = 0x8000;
inline constexpr std::uint16_t low_bits = 0x7fff;
// Escape codes: the next four words hold a 64-bit run or value, low word first.
inline constexpr std::uint16_t long_run = 0;
inline constexpr std::uint16_t long_value = 0xffff;
inline constexpr std::size_t long_words = 4;

// A level is encoded as a 4-bit decimal exponent above an 11-bit mantissa.
inline constexpr unsigned mantissa_bits = 11;
inline constexpr std::uint64_t mantissas = 1U << mantissa_bits;
inline constexpr auto powers_of_ten = [] {
  std::array<std::uint64_t, 16> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
  return powers;
}();

// These advance `word` past what they read.
inline std::uint64_t take_long(const std::uint16_t*& word) noexcept {
  std::uint64_t number = 0;
  for (std::size_t part = 0; part < long_words; ++part) number |= std::uint64_t{*word++} << (16 * part);
  return number;
}

inline std::uint64_t take_run(const std::uint16_t*& word) noexcept {
  const std::uint16_t first = *word++;
  return first == long_run ? take_long(word) : first & low_bits;
}

inline std::uint64_t take_value(const std::uint16_t*& word, Form form) noexcept {
  const std::uint16_t first = *word++;
  if (first == long_value) return take_long(word);
  const std::uint64_t bits = first & low_bits;
  return form == Form::points ? bits : bits % mantissas * powers_of_ten[bits / mantissas];
}

}  // namespace linksmith::inline pattern::words
