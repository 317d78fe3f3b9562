// Keeps a direction's counters, and reports its stages' events to the taps.
#pragma once

#include <cstdint>
#include <vector>

#include "core/immovable.h"
#include "link/accounts.h"
#include "link/events.h"
#include "link/pipeline/burst.h"

namespace linksmith::pipeline {

// The frame that an event is about.
struct FrameInfo {
  Time time{};
  std::uint16_t rule = 0;
  std::uint64_t position = 0;
  MutableBytes bytes{};
  std::uint32_t length = 0;
};

class Reporter : Immovable {
 public:
  Reporter(std::uint32_t direction, Taps taps) : taps_(taps), direction_(direction) {}

  bool logs() const noexcept { return taps_.log != nullptr; }
  void log(const Event& event, const FrameInfo& frame_info) const noexcept {
    send(taps_.log, event, frame_info);
  }

  void drop(Drop reason, const FrameInfo& frame_info, std::uint16_t pattern = 0) noexcept {
    ++accounts.dropped(reason);
    ++by_rule[frame_info.rule].dropped(reason);
    log({.pattern = pattern, .type = EventType::drop, .reason = reason}, frame_info);
  }
  // Sets the CE mark and counts it. The frame must be ECN-capable.
  void mark(Drop reason, const FrameInfo& frame_info, std::uint16_t pattern = 0) noexcept;

  void count_background(std::uint16_t rule, const BackgroundCounts& counts) noexcept {
    accounts.background += counts;
    by_rule[rule].background += counts;
  }

  bool watches_queue() const noexcept { return taps_.queued != nullptr; }
  void queued(const FrameInfo& frame_info, std::uint64_t ahead) const noexcept {
    send(taps_.queued, {.value = ahead, .type = EventType::enqueue}, frame_info);
  }

  bool records() const noexcept { return taps_.decisions != nullptr; }
  // Reports a random decision, for a recording.
  void decided(Effect effect, std::uint16_t rule, std::uint64_t position, std::uint64_t value = 0,
               bool variant = false) const noexcept {
    send(taps_.decisions, {.value = value, .effect = effect, .variant = variant},
         {.rule = rule, .position = position});
  }

  Accounts accounts;
  // Indexed by rule id. Entry 0 is unused: the default rule's counts are the totals minus those of the
  // others.
  std::vector<Accounts> by_rule{1};

 private:
  void send(EventSink* sink, const Event& event, const FrameInfo& frame_info) const noexcept {
    if (sink != nullptr) [[unlikely]] {
      fill_in_and_send(*sink, event, frame_info);
    }
  }
  void fill_in_and_send(EventSink& sink, Event event, const FrameInfo& frame_info) const noexcept;

  Taps taps_;
  std::uint32_t direction_;
};

}  // namespace linksmith::pipeline
