// The quantities that describe a link. Time is whole nanoseconds everywhere.
#pragma once

#include <chrono>
#include <compare>
#include <cstdint>

namespace linksmith::inline core {

using Duration = std::chrono::nanoseconds;

// An instant on whichever clock drives a network: the machine's, a pcap's or a test's. Never negative.
struct NetworkEpoch {};
using Time = std::chrono::time_point<NetworkEpoch, Duration>;
inline constexpr Time never = Time::max();

constexpr double to_seconds(Duration duration) noexcept {
  return std::chrono::duration<double>(duration).count();
}

constexpr Duration from_seconds(double seconds) noexcept {
  return std::chrono::ceil<Duration>(std::chrono::duration<double>(seconds));
}

// Zero means no limit.
struct BitRate {
  std::uint64_t bits_per_second = 0;

  constexpr bool limited() const noexcept { return bits_per_second != 0; }
  constexpr auto operator<=>(const BitRate&) const = default;
};

struct Probability {
  double fraction = 0;

  constexpr auto operator<=>(const Probability&) const = default;
};

__extension__ using Uint128 = unsigned __int128;

// The whole bytes that `rate` carries in `duration`.
constexpr std::uint64_t bytes_in(BitRate rate, Duration duration) noexcept {
  return static_cast<std::uint64_t>(Uint128{rate.bits_per_second} *
                                    static_cast<std::uint64_t>(duration.count()) / 8'000'000'000U);
}

inline constexpr std::uint64_t kibibyte = 1024;
inline constexpr std::uint64_t mebibyte = 1024 * kibibyte;
inline constexpr std::uint64_t gibibyte = 1024 * mebibyte;

}  // namespace linksmith::inline core
