// A hierarchical timing wheel with a tick of one nanosecond. Nodes come out in exact order of deadline, and
// in order of insertion when deadlines are equal. It neither allocates nor walks empty slots.
//
// Each level sorts by one byte of the deadline. A node sits on the level of the highest byte in which its
// deadline differs from the wheel's cursor, and moves down when the cursor enters its slot.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "core/quantities.h"

namespace linksmith::inline link {

// `List` is an intrusive FIFO list of nodes that have a member `Time time`.
template <class List>
class TimingWheel {
 public:
  using Node = std::remove_reference_t<decltype(std::declval<List&>().front())>;

  bool empty() const noexcept { return used_words_ == 0; }

  // A deadline earlier than the last `now` given to pop_due() is due at once, but may come out of order.
  void insert(Node& node) noexcept {
    const unsigned slot = slot_of(node);
    slots_[slot].push_back(node);
    used_slots_[slot / word_bits] |= std::uint64_t{1} << slot % word_bits;
    used_words_ |= std::uint64_t{1} << slot / word_bits;
  }

  // The node's time must be as it was when inserted. Needs a list that can erase.
  void erase(Node& node) noexcept {
    const unsigned slot = slot_of(node);
    slots_[slot].erase(slots_[slot].iterator_to(node));
    if (slots_[slot].empty()) mark_unused(slot);
  }

  // The earliest node if it is due, or null.
  Node* pop_due(Time now) noexcept {
    while (!empty()) {
      const unsigned slot = first_slot();
      const Time start = start_of(slot);
      if (start > now) break;
      cursor_ = ticks(start);
      List& list = slots_[slot];
      Node& first = list.front();
      if (slot < level_slots || (&first == &list.back() && first.time <= now)) {
        list.pop_front();
        if (list.empty()) mark_unused(slot);
        return &first;
      }
      mark_unused(slot);
      while (!list.empty()) {
        Node& node = list.front();
        list.pop_front();
        insert(node);
      }
    }
    return nullptr;
  }

  // A faster pop_due() that skips moving nodes down from a level-1 slot that is entirely due. Nodes whose
  // deadlines are within 256 ns of each other may then come out in any order.
  Node* pop_roughly(Time now) noexcept {
    const unsigned slot = empty() ? 0 : first_slot();
    if (slot / level_slots != 1 || start_of(slot) + Duration(level_slots) > now) return pop_due(now);
    List& list = slots_[slot];
    Node& first = list.front();
    list.pop_front();
    if (list.empty()) mark_unused(slot);
    return &first;
  }

  // A lower bound on the earliest deadline. After pop_due(now) has returned null, it is later than `now`.
  Time next_deadline() const noexcept { return empty() ? never : start_of(first_slot()); }

 private:
  static constexpr unsigned level_bits = 8;
  static constexpr unsigned level_slots = 1U << level_bits;
  static constexpr unsigned slot_count = level_slots * (64 / level_bits);
  static constexpr unsigned word_bits = 64;

  static std::uint64_t ticks(Time time) noexcept {
    return static_cast<std::uint64_t>(time.time_since_epoch().count());
  }

  unsigned slot_of(const Node& node) const noexcept {
    const std::uint64_t deadline = std::max(ticks(node.time), cursor_);
    const auto level = static_cast<unsigned>(std::bit_width((deadline ^ cursor_) | 1U) - 1) / level_bits;
    return level * level_slots + static_cast<unsigned>((deadline >> (level * level_bits)) % level_slots);
  }

  unsigned first_slot() const noexcept {
    const auto word = static_cast<unsigned>(std::countr_zero(used_words_));
    return word * word_bits + static_cast<unsigned>(std::countr_zero(used_slots_[word]));
  }

  Time start_of(unsigned slot) const noexcept {
    const unsigned shift = slot / level_slots * level_bits;
    const std::uint64_t above = (cursor_ >> shift) / level_slots * level_slots;
    return Time(Duration((above + slot % level_slots) << shift));
  }

  void mark_unused(unsigned slot) noexcept {
    std::uint64_t& word = used_slots_[slot / word_bits];
    word &= ~(std::uint64_t{1} << slot % word_bits);
    if (word == 0) used_words_ &= ~(std::uint64_t{1} << slot / word_bits);
  }

  std::uint64_t cursor_ = 0;
  std::uint64_t used_words_ = 0;
  std::array<std::uint64_t, slot_count / word_bits> used_slots_{};
  std::array<List, slot_count> slots_{};
};

}  // namespace linksmith::inline link
