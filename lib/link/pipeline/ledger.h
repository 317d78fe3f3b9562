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
struct Subject {
  Time time{};
  std::uint16_t rule = 0;
  std::uint64_t position = 0;
  MutableBytes bytes{};
  std::uint32_t length = 0;
};

class Ledger : Immovable {
 public:
  Ledger(std::uint32_t direction, Taps taps) : taps_(taps), direction_(direction) {}

  bool logs() const noexcept { return taps_.log != nullptr; }
  void log(const Event& event, const Subject& subject) const noexcept { send(taps_.log, event, subject); }

  void drop(Drop reason, const Subject& subject, std::uint16_t pattern = 0) noexcept {
    ++accounts.dropped(reason);
    ++by_rule[subject.rule].dropped(reason);
    log({.pattern = pattern, .deed = EventType::drop, .reason = reason}, subject);
  }
  // Sets the CE mark and counts it. The frame must be ECN-capable.
  void mark(Drop reason, const Subject& subject, std::uint16_t pattern = 0) noexcept;

  bool watches_queue() const noexcept { return taps_.queued != nullptr; }
  void queued(const Subject& subject, std::uint64_t ahead) const noexcept {
    send(taps_.queued, {.value = ahead, .deed = EventType::enqueue}, subject);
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
  void send(EventSink* sink, const Event& event, const Subject& subject) const noexcept {
    if (sink != nullptr) [[unlikely]] {
      fill_in_and_send(*sink, event, subject);
    }
  }
  void fill_in_and_send(EventSink& sink, Event event, const Subject& subject) const noexcept;

  Taps taps_;
  std::uint32_t direction_;
};

}  // namespace linksmith::pipeline
