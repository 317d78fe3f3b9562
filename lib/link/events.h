// What a direction reports as it works: effects on packets, random decisions, and frames.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "core/immovable.h"
#include "core/quantities.h"
#include "link/accounts.h"
#include "link/packet/headers.h"
#include "link/pattern/effect.h"

namespace linksmith::inline link {

enum class EventType : std::uint8_t {
  drop,
  mark,
  duplicate,
  corrupt,
  reorder,
  delay,
  jitter,
  rate,
  trigger,
  // These are not effects, and are not for the log.
  take_in,
  enqueue,
  send
};
inline constexpr auto deed_names = std::to_array<std::string_view>(
    {"drop", "mark", "duplicate", "corrupt", "reorder", "delay", "jitter", "rate", "trigger"});

// Patterns and flow rules are numbered from 1, in the order of Shaping::all_patterns() and Shaping::flows; 0
// is none.
struct Event {
  Time time{};
  std::uint64_t position = 0;  // 0 for a frame that takes none
  std::uint64_t value = 0;
  std::uint32_t direction = 0;
  std::uint32_t length = 0;  // of the frame; 0 if there is none
  std::uint16_t rule = 0;
  std::uint16_t pattern = 0;
  EventType deed = EventType::drop;
  Drop reason = Drop::loss;  // of a drop or a mark
  // A decision is what a pattern of this effect would hold at the rule's own position. The variant is a loss
  // that may be a mark, or a bit of the payload.
  Effect effect = Effect::loss;
  bool variant = false;
};

// Called on the packet path. `frame` lasts only for the call.
class EventSink : Immovable {
 public:
  virtual ~EventSink() = default;
  virtual void take(const Event& event, Bytes frame) noexcept = 0;
};

// Each may be null.
struct Taps {
  EventSink* log = nullptr;
  EventSink* decisions = nullptr;
  EventSink* taken_in = nullptr;
  EventSink* sent = nullptr;
  EventSink* queued = nullptr;  // its value is the bytes that wait for the rate as a frame joins them
};

}  // namespace linksmith::inline link
