// The mark in the last 12 bytes of each benchmark frame: a sequence number, the send time, and a checksum
// keyed to one direction of one trial. As a trailer, it survives header rewriting but not truncation.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>

#include "core/quantities.h"

namespace linksmith::inline traffic {

struct TrialMark {
  static constexpr std::uint32_t size = 12;
  static constexpr unsigned time_bits = 36;  // nanoseconds; wraps after 68 s
  static constexpr std::uint64_t time_mask = (std::uint64_t{1} << time_bits) - 1;

  std::uint64_t time_and_check;
  std::uint32_t number;  // the low 32 bits of the sequence number

  // Each sender of a direction numbers its frames by itself, and has its own key.
  static constexpr std::uint64_t key_of_sender(std::uint64_t key, std::size_t sender) noexcept {
    return key + sender * 0x9e3779b97f4a7c15U;
  }

  static constexpr TrialMark of(std::uint64_t key, std::uint32_t number, Time sent) noexcept {
    const std::uint64_t time = static_cast<std::uint64_t>(sent.time_since_epoch().count()) & time_mask;
    std::uint64_t check = ((time ^ key) * 0x9e3779b97f4a7c15U) ^ number;
    check = (check ^ check >> 29U) * 0xbf58476d1ce4e5b9U;
    return {(check & ~time_mask) | time, number};
  }

  // Returns nullopt unless the mark is intact and was made with `key`.
  static std::optional<TrialMark> read(const std::uint8_t* bytes, std::uint64_t key) noexcept {
    TrialMark mark{};
    std::memcpy(&mark.time_and_check, bytes, 8);
    std::memcpy(&mark.number, bytes + 8, 4);
    if (of(key, mark.number, Time(Duration(mark.time_and_check))).time_and_check != mark.time_and_check)
      return std::nullopt;
    return mark;
  }

  void write(std::uint8_t* bytes) const noexcept {
    std::memcpy(bytes, &time_and_check, 8);
    std::memcpy(bytes + 8, &number, 4);
  }

  // Extends the sequence number to 64 bits, choosing the value within 2^31 of the previous frame's, `latest`.
  constexpr std::uint64_t number_near(std::uint64_t latest) const noexcept {
    return latest +
           static_cast<std::uint64_t>(static_cast<std::int32_t>(number - static_cast<std::uint32_t>(latest)));
  }

  // The frame's latency. A kernel RX timestamp can be slightly before the send time, which gives 0.
  constexpr Duration age_at(Time now) const noexcept {
    constexpr std::uint64_t lead = 1'000'000'000;
    const std::uint64_t age =
        (static_cast<std::uint64_t>(now.time_since_epoch().count()) + lead - time_and_check) & time_mask;
    return Duration(age < lead ? 0 : age - lead);
  }
};

}  // namespace linksmith::inline traffic
