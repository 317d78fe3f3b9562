// Sorts records by their times, as a TimingWheel does and with its contracts. It is several times faster
// where the times lie within a known span of the present, because a record is linked once and never moves
// down.
//
// A ring of slots covers the span, and a slot's few records are sorted when their time comes. Whatever does
// not fit that scheme goes through a wheel.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "shape/record_log.h"
#include "shape/timing_wheel.h"

namespace linksmith {

class Calendar : Pinned {
 public:
  // The records lie in the pool that starts there.
  Calendar(Duration span, std::byte* pool_start) noexcept;

  // How far beyond the span the ring reaches, at least.
  Duration margin() const noexcept { return Duration(std::int64_t{slot_count / 32} << shift_); }

  // Moves the ring on. No record's time is before `time`.
  void skip_to(Time time) noexcept { next_ = std::max(next_, slot_of(time)); }

  void insert(Record& record) noexcept {
    const std::uint64_t slot = slot_of(record.time);
    if (slot - next_ >= slot_count) [[unlikely]] {
      return insert_in_wheel(record);
    }
    const std::size_t place = slot % slot_count;
    record.link = std::exchange(latest_[place], static_cast<std::uint32_t>(&record - origin_));
    used_[place / word_bits] |= std::uint64_t{1} << place % word_bits;
    ++in_ring_;
  }

  Record* pop_due(Time now) noexcept {
    while (sorted_count_ == 0) {
      const std::uint64_t slot = first_slot();
      if (!wheel_.empty()) [[unlikely]] {
        if (Record* const record = wheel_.pop_due(std::min(now, start_of(slot) - Duration(1)))) return record;
      }
      if (slot > slot_of(now)) return nullptr;
      open(slot);
    }
    return sorted_[sorted_count_ - 1]->time <= now ? sorted_[--sorted_count_] : nullptr;
  }

  Time next_deadline() const noexcept {
    if (sorted_count_ != 0) return sorted_[sorted_count_ - 1]->time;
    return std::min(wheel_.next_deadline(), start_of(first_slot()));
  }

 private:
  static constexpr std::size_t slot_count = 8192;
  static constexpr std::size_t word_bits = 64;
  static constexpr std::uint64_t no_slot = ~std::uint64_t{0};

  std::uint64_t slot_of(Time time) const noexcept {
    return static_cast<std::uint64_t>(time.time_since_epoch().count()) >> shift_;
  }
  Time start_of(std::uint64_t slot) const noexcept {
    return slot == no_slot ? never : Time(Duration(slot << shift_));
  }

  std::uint64_t first_slot() const noexcept {
    if (in_ring_ == 0) return no_slot;
    for (std::uint64_t slot = next_;; slot += word_bits - slot % word_bits) {
      if (const std::uint64_t word = used_[slot % slot_count / word_bits] >> slot % word_bits; word != 0)
        return slot + static_cast<unsigned>(std::countr_zero(word));
    }
  }

  void open(std::uint64_t slot) noexcept {
    const std::size_t place = slot % slot_count;
    used_[place / word_bits] &= ~(std::uint64_t{1} << place % word_bits);
    next_ = slot + 1;
    if (std::exchange(fetched_word_, place / word_bits) != place / word_bits) fetch_ahead();
    const std::size_t room = wheel_.empty() ? sorted_.size() : 0;
    std::size_t count = 0;
    std::uint32_t number = std::exchange(latest_[place], 0);
    for (; number != 0 && count < room; number = origin_[number].link) {
      Record* const record = origin_ + number;
      std::size_t i = count++;
      for (; i != 0 && sorted_[i - 1]->time < record->time; --i) sorted_[i] = sorted_[i - 1];
      sorted_[i] = record;
    }
    in_ring_ -= sorted_count_ = count;
    if (number != 0) [[unlikely]] {
      move_to_wheel(number);
    }
  }

  // A slot is a chain of cache misses. Those of a word's slots are followed side by side, so that they
  // overlap.
  void fetch_ahead() const noexcept;
  void insert_in_wheel(Record& record) noexcept;
  // The chain from this record, and then those that are sorted.
  void move_to_wheel(std::uint32_t number) noexcept;

  // Records go by their distance from this, which is a chunk's head. So 0 is none.
  Record* origin_;
  unsigned shift_;
  std::uint64_t next_ = 0;  // the ring's first slot
  std::uint64_t in_ring_ = 0;
  std::size_t fetched_word_ = 0;
  // Of the slot that was opened last, the earliest last. While it has any, the wheel has none.
  std::size_t sorted_count_ = 0;
  std::array<Record*, 32> sorted_{};
  std::array<std::uint64_t, slot_count / word_bits> used_{};
  std::array<std::uint32_t, slot_count> latest_{};  // each record links to the one inserted before it
  TimingWheel<RecordList> wheel_;
};

}  // namespace linksmith
