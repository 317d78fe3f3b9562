// Seeded random numbers. A draw is a pure function of the seed, the stream's name and a position, so it does
// not depend on burst sizes, cores or other effects. Tests pin the output, so stored seeds stay valid.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "core/quantities.h"

namespace linksmith::inline core {

class DrawStream {
 public:
  constexpr DrawStream() = default;
  constexpr DrawStream(std::uint64_t seed, std::initializer_list<std::string_view> names) : key_(mix(seed)) {
    for (const std::string_view name : names) *this = named(name);
  }

  // Derives an independent substream.
  constexpr DrawStream named(std::string_view name) const noexcept {
    DrawStream child;
    child.key_ = mix(key_ + step + name.size());
    for (const char c : name) child.key_ = mix(child.key_ + step + static_cast<unsigned char>(c));
    return child;
  }

  // 64 uniform bits: output number `position` of the SplitMix64 generator that starts at the key.
  constexpr std::uint64_t at(std::uint64_t position) const noexcept { return mix(key_ + position * step); }

  // Uniform on [0, bound).
  constexpr std::uint64_t below(std::uint64_t bound, std::uint64_t position) const noexcept {
    return static_cast<std::uint64_t>((Uint128{at(position)} * bound) >> 64U);
  }

 private:
  static constexpr std::uint64_t step = 0x9e3779b97f4a7c15;

  static constexpr std::uint64_t mix(std::uint64_t x) noexcept {
    x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27U)) * 0x94d049bb133111eb;
    return x ^ (x >> 31U);
  }

  std::uint64_t key_ = 0;
};

// A probability as an integer threshold, which the packet path compares with a draw. Exact at 0 and at 1.
class Chance {
 public:
  constexpr Chance() = default;
  constexpr explicit Chance(Probability probability)
      : threshold_(static_cast<std::uint64_t>(probability.fraction * 0x1p63)) {}

  constexpr bool possible() const noexcept { return threshold_ != 0; }
  constexpr bool happens(std::uint64_t draw) const noexcept { return (draw >> 1U) < threshold_; }

 private:
  std::uint64_t threshold_ = 0;
};

// A random seed for a run without `seed`. It has 32 bits, so it is easy to copy and exact in any JSON reader.
std::uint64_t fresh_seed();

}  // namespace linksmith::inline core
