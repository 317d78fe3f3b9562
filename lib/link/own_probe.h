// A frame that the emulator itself sends across a direction, and takes out again at the far end. It meets the
// link's state, loss, queue, rate and least delay. It takes no position and no draw, starts no clock, holds
// no frame behind it in the delay line, and is in no account, log or capture.
#pragma once

#include <cstdint>

#include "link/packet/headers.h"

namespace linksmith::inline link {

inline constexpr std::uint32_t own_probe_length = 64;

enum class ProbeEntry : std::uint8_t { admitted, lost, no_room };

class ProbeTaker {
 public:
  virtual void take(Bytes probe) noexcept = 0;

 protected:
  ~ProbeTaker() = default;
};

}  // namespace linksmith::inline link
