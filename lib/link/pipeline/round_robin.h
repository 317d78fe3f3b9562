// Chooses which of a parent's classes sends next: by strict priority, and then by deficit round robin.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "link/conditions.h"

namespace linksmith::pipeline {

// A class may send while its deficit is positive, so that the length of its next frame need not be known.
struct Turn {
  // Deficits are in fractions of a byte, for the sake of small weights.
  static constexpr std::int64_t byte = 1 << 16;

  bool is_active() const noexcept { return next != nullptr; }

  Turn* next = nullptr;  // the active classes of one priority are a ring
  Turn* previous = nullptr;
  std::int64_t deficit = 0;
  std::int32_t quantum = byte;
  std::uint8_t priority = Conditions::usual_priority;
};

class RoundRobin {
 public:
  bool empty() const noexcept { return active_ == 0; }

  // The class comes last in the round. It keeps a debt, but no credit.
  void add(Turn& turn) noexcept {
    turn.deficit = std::min<std::int64_t>(turn.deficit, 0) + turn.quantum;
    Turn*& first = firsts_[turn.priority];
    if (first == nullptr) {
      first = turn.next = turn.previous = &turn;
      active_ |= 1U << turn.priority;
      return;
    }
    turn.next = first;
    turn.previous = first->previous;
    turn.previous->next = first->previous = &turn;
  }

  void remove(Turn& turn) noexcept {
    Turn*& first = firsts_[turn.priority];
    if (turn.next == &turn) {
      first = nullptr;
      active_ &= ~(1U << turn.priority);
    } else {
      turn.next->previous = turn.previous;
      turn.previous->next = turn.next;
      if (first == &turn) first = turn.next;
    }
    turn.next = nullptr;
  }

  // There must be an active class.
  Turn& front() noexcept {
    Turn*& first = firsts_[static_cast<std::size_t>(std::countr_zero(active_))];
    for (const Turn* const start = first; first->deficit <= 0;) {
      first->deficit += first->quantum;
      first = first->next;
      if (first == start && first->deficit <= 0) [[unlikely]] {
        skip_empty_rounds(*first);
      }
    }
    return *first;
  }

 private:
  // With small weights, many rounds may pass in which nobody sends.
  [[gnu::noinline]] static void skip_empty_rounds(Turn& first) noexcept {
    const auto for_each = [&](auto visit) {
      Turn* turn = &first;
      do visit(*turn);
      while ((turn = turn->next) != &first);
    };
    std::int64_t rounds = std::numeric_limits<std::int64_t>::max();
    for_each([&](const Turn& turn) {
      rounds = std::min(rounds, turn.deficit > 0 ? 0 : -turn.deficit / turn.quantum + 1);
    });
    for_each([&](Turn& turn) { turn.deficit += rounds * turn.quantum; });
  }

  unsigned active_ = 0;  // a bit for each priority
  std::array<Turn*, Conditions::priorities> firsts_{};
};

}  // namespace linksmith::pipeline
