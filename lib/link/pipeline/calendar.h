// Sorts records by their times and ranks, and otherwise keeps the order of their insertion. It is fast where
// the times lie within a known span of the present, because a record is linked once and never moves.
//
// A ring of slots covers the span, and the records of a few slots are sorted when their time comes. Whatever
// does not fit that scheme goes through a wheel.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "core/immovable.h"
#include "link/pipeline/record.h"
#include "link/timing_wheel.h"

namespace linksmith::pipeline {

class Calendar : Immovable {
 public:
  // For about this many records at most, which lie in the pool that starts there.
  Calendar(Duration span, std::uint64_t records, std::byte* pool_start);

  // For an empty one: times may be early again.
  void restart() noexcept {
    next_ = 0;
    wheel_ = {};
  }
  Duration span() const noexcept { return span_; }

  void insert(Record& record) noexcept {
    const std::uint64_t slot = slot_of(record.time);
    if (slot - next_ > place_mask_ && !reaches(slot)) [[unlikely]] {
      return insert_in_wheel(record);
    }
    const std::size_t place = slot & place_mask_;
    const std::uint32_t before = std::exchange(latest_[place], number_of(record));
    record.link_and_charge = std::uint64_t{before} << Record::link_shift | record.rank();
    used_[place / word_bits] |= std::uint64_t{1} << place % word_bits;
    used_words_[place / word_bits / word_bits] |= std::uint64_t{1} << place / word_bits % word_bits;
    ++in_ring_;
  }

  // The earliest record if it is due, or null. Nothing that is inserted later may be earlier than `now`.
  Record* front(Time now) noexcept {
    if (taken_ == sorted_count_) return refill(now);
    return sorted_[taken_]->time <= now ? sorted_[taken_] : nullptr;
  }
  // After front() gave one: that, and some that may follow it, by their times and ranks.
  std::span<Record* const> leading() noexcept {
    if (taken_ != sorted_count_) return std::span(sorted_).subspan(taken_, sorted_count_ - taken_);
    sorted_[0] = &tied_.front();
    return std::span(sorted_).first(1);
  }
  // So many of those.
  void pop_front(std::size_t count = 1) noexcept {
    taken_ == sorted_count_ ? tied_.pop_front() : void(taken_ += count);
  }

  // No later than the earliest record's time. After a front(now) that gave null, it is later than `now`.
  Time next_deadline() const noexcept {
    if (taken_ != sorted_count_) return sorted_[taken_]->time;
    return tied_.empty() ? std::min(wheel_.next_deadline(), start_of(first_slot())) : tied_.front().time;
  }

 private:
  static constexpr std::size_t word_bits = 64;
  static constexpr std::uint64_t no_slot = ~std::uint64_t{0};

  // Records go by their distance in words from the start of the pool, plus 1. So 0 is none.
  std::uint32_t number_of(Record& record) const noexcept {
    return static_cast<std::uint32_t>(reinterpret_cast<std::uint64_t*>(&record) - origin_ + 1);
  }
  Record& record_at(std::uint32_t number) const noexcept {
    return *reinterpret_cast<Record*>(origin_ + (number - 1));
  }
  std::uint32_t inserted_before(std::uint32_t number) const noexcept {
    return static_cast<std::uint32_t>(record_at(number).link_and_charge >> Record::link_shift);
  }

  std::uint64_t slot_of(Time time) const noexcept {
    return static_cast<std::uint64_t>(time.time_since_epoch().count()) >> shift_;
  }
  Time start_of(std::uint64_t slot) const noexcept {
    return slot == no_slot ? never : Time(Duration(slot << shift_));
  }

  // Moves an empty ring on to a slot that is beyond it.
  bool reaches(std::uint64_t slot) noexcept;
  std::uint64_t first_slot() const noexcept;
  Record* refill(Time now) noexcept;
  // Sorts the records of this slot, and of the later ones of its word that have begun by `now`.
  void open(std::uint64_t slot, Time now) noexcept;
  // Returns how many there are in those slots of a word, or more than fit in `found`.
  std::size_t gather(std::size_t word, std::uint64_t slots, std::span<Record*> found) const noexcept;
  // After so many slots were opened.
  void fetch_ahead(std::uint64_t slots) const noexcept;
  void sort(std::span<Record* const> found, Time from, Duration width) noexcept;
  void insert_in_wheel(Record& record) noexcept;
  // The chain from this record, after those that are sorted.
  void move_to_wheel(std::uint32_t number) noexcept;

  std::uint64_t* origin_;
  Duration span_;
  std::size_t place_mask_;
  unsigned shift_;
  std::uint64_t next_ = 0;  // the ring's first slot
  std::uint64_t in_ring_ = 0;
  std::vector<std::uint32_t> latest_;  // in each slot; each record links to the one inserted before it
  std::vector<std::uint64_t> used_;
  std::vector<std::uint64_t> used_words_;
  // Of the slots that were opened last. While it has any, the wheel has none.
  std::size_t taken_ = 0;
  std::size_t sorted_count_ = 0;
  std::array<Record*, 256> sorted_{};
  RecordList tied_;  // the wheel's earliest, by rank
  TimingWheel<RecordList> wheel_;
};

}  // namespace linksmith::pipeline
