// Background load: frames that take room in a queue and time on the link, and never leave.
#pragma once

#include <cstdint>

#include "core/draw.h"
#include "core/quantities.h"

namespace linksmith::effects {

struct Background {
  enum class Pacing : std::uint8_t { constant, poisson, on_off };
  BitRate rate{};          // the mean; unlimited stands for no load
  std::uint32_t size = 0;  // of a frame; 0 is IMIX
  Pacing pacing = Pacing::constant;
  // The means of the exponentially distributed periods of `on_off`.
  Duration on_time{};
  Duration off_time{};

  bool on() const noexcept { return rate.limited(); }
  bool operator==(const Background&) const = default;
};

// The lengths and arrival times of a load's frames.
class BackgroundSource {
 public:
  BackgroundSource() = default;
  // `load` must be on. The first frame comes at `now`.
  BackgroundSource(const Background& load, DrawStream draws, Time now) noexcept;

  const Background& load() const noexcept { return load_; }
  // These three describe the next frame.
  Time arrival() const noexcept { return arrival_; }
  std::uint32_t length() const noexcept;
  std::uint64_t number() const noexcept { return number_; }
  // Moves on from a frame that counts as `charged` bytes.
  void advance(std::uint32_t charged) noexcept;

 private:
  Background load_;
  DrawStream gaps_, sizes_, periods_;
  std::uint64_t number_ = 1;
  std::uint64_t period_ = 0;
  Time arrival_ = never;
  double fraction_ = 0;  // of a nanosecond, after `arrival_`
  double on_left_ = 0;   // in nanoseconds
};

}  // namespace linksmith::effects
