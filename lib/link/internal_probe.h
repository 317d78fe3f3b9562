// An internal probe is a frame that the emulator injects into a direction and removes at the far end. It is
// subject to the link's state, loss, queue, rate and minimum delay. It takes no position and no random draw,
// starts no clock, holds back no frame in the delay line, and appears in no counter, log or capture.
#pragma once

#include <cstdint>

#include "link/packet/headers.h"

namespace linksmith::inline link {

inline constexpr std::uint32_t internal_probe_length = 64;

enum class InjectResult : std::uint8_t { admitted, lost, no_room };

class InternalProbeSink {
 public:
  virtual void take(Bytes probe) noexcept = 0;

 protected:
  ~InternalProbeSink() = default;
};

}  // namespace linksmith::inline link
