// A packet on the slow path, where patterns and stages decide what happens to it individually.
#pragma once

#include <span>

#include "link/pipeline/headers.h"
#include "link/pipeline/reporter.h"

namespace linksmith::inline link {
struct Conditions;
}

namespace linksmith::pipeline {

class PatternRun;

// A value that a pattern gives.
struct Level {
  std::uint64_t value = own_value;
  std::uint16_t pattern = 0;
  bool end_to_end = false;  // the value covers the path from member to member of a LAN

  bool is_set() const noexcept { return value != own_value; }
};

// The values that patterns give a packet in place of its rule's keys. If two patterns set one, the later
// wins.
struct Levels {
  Level delay{}, rate{}, queue{}, jitter{}, loss_rate{};
  std::uint32_t longest_frame = 0;  // the longest frame that these levels will apply to

  void take(Effect effect, const Level& level) noexcept {
    using enum Effect;
    if (!level.is_set()) return;
    (effect == delay    ? this->delay
     : effect == rate   ? this->rate
     : effect == queue  ? this->queue
     : effect == jitter ? this->jitter
                        : this->loss_rate) = level;
  }
};

// An AQM's decision on a packet. `mark` does nothing to a packet that is not ECN-capable, and `congestion`
// drops it.
enum class Signal : std::uint8_t { none, mark, congestion, drop };

struct Verdict {
  Signal signal = Signal::none;
  std::uint16_t pattern = 0;
};

struct Packet {
  // NOLINTNEXTLINE(clang-analyzer-optin.cplusplus.UninitializedObject): a stage that makes `copy` fills it
  Packet(Arrival& its_frame, Headers& its_headers, Time now, const Conditions& its_keys,
         Reporter& its_reporter, FrameAccess& its_frame_access) noexcept
      : frame(its_frame),
        headers(its_headers),
        time(now),
        keys(its_keys),
        reporter(its_reporter),
        frame_access(its_frame_access) {}

  FrameInfo frame_info() const noexcept {
    return {time, frame.rule(), meta.position, frame.bytes(), frame.length};
  }
  // Reports a random decision, for a recording.
  void decided(Effect effect, std::uint64_t value = 0, bool variant = false) const noexcept {
    reporter.decided(effect, frame.rule(), position, value, variant);
  }

  Arrival& frame;
  Headers& headers;
  Time time;
  const Conditions& keys;  // of its rule
  Reporter& reporter;
  FrameAccess& frame_access;

  std::uint64_t position = 0;         // in its rule
  std::span<PatternRun* const> hits;  // the patterns that have hit it, in their order
  Levels levels;
  LegCarry carry;  // on a down leg

  PacketMeta meta;
  Verdict verdict;  // also applies to the packet's duplicate
  bool has_copy = false;
  Arrival copy;
};

}  // namespace linksmith::pipeline
