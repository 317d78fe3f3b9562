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
  // The remaining types are not effects, and do not appear in the packet log.
  take_in,
  enqueue,
  send
};
inline constexpr auto event_type_names = std::to_array<std::string_view>(
    {"drop", "mark", "duplicate", "corrupt", "reorder", "delay", "jitter", "rate", "trigger"});

// Patterns and rules are numbered from 1, in the order of Shaping::all_patterns() and Shaping::flows. 0 means
// none.
struct Event {
  Time time{};
  std::uint64_t position = 0;  // 0 for a frame without a position, such as an exempt one
  std::uint64_t value = 0;
  std::uint32_t direction = 0;
  std::uint32_t length = 0;  // of the frame; 0 if there is none
  std::uint16_t rule = 0;
  std::uint16_t pattern = 0;
  EventType type = EventType::drop;
  Drop reason = Drop::loss;  // of a drop or a mark
  // A random decision is reported as the entry that a pattern of `effect` would need, at the packet's
  // position in its rule, to replay it. `variant` means that a loss may be an ECN mark, or that a flipped bit
  // is in the payload, or that jitters may come in any order.
  Effect effect = Effect::loss;
  bool variant = false;
};

// take() is called on the packet path. `frame` is valid only during the call.
class EventSink : Immovable {
 public:
  virtual ~EventSink() = default;
  virtual void take(const Event& event, Bytes frame) noexcept = 0;
  // The sink that the worker with this number must use in place of this one.
  virtual EventSink& for_worker(std::size_t /*number*/) noexcept { return *this; }
};

// Where a direction sends each kind of event. Any sink may be null.
struct Taps {
  EventSink* log = nullptr;
  EventSink* decisions = nullptr;
  EventSink* taken_in = nullptr;
  EventSink* sent = nullptr;
  EventSink* queued = nullptr;  // Event::value is the backlog in bytes that an enqueued frame finds

  Taps for_worker(std::size_t number) const noexcept {
    Taps own = *this;
    for (EventSink** const sink : {&own.log, &own.decisions, &own.taken_in, &own.sent, &own.queued})
      *sink = *sink == nullptr ? nullptr : &(*sink)->for_worker(number);
    return own;
  }
};

}  // namespace linksmith::inline link
