// An internal probe is a frame that the emulator injects into a direction and removes at the far end. It is
// subject to the link's state, loss, queue, rate and minimum delay. It takes no position and no random draw,
// starts no clock, holds back no frame in the delay line, and appears in no counter, log or capture.
#pragma once

#include <cstdint>

#include "core/quantities.h"
#include "link/packet/headers.h"

namespace linksmith::inline link {

inline constexpr std::uint32_t internal_probe_length = 64;

enum class InjectResult : std::uint8_t { admitted, lost, no_room };

class InternalProbeSink {
 public:
  // `due` is in the future if the direction hands its frames over early.
  virtual void take(Bytes probe, Time due) noexcept = 0;

 protected:
  ~InternalProbeSink() = default;
};

}  // namespace linksmith::inline link
