// A calendar queue that sorts records by time, then rank, then order of insertion. It is fast when the times
// lie within a known span of the present, because a record is linked once and never moves.
//
// A ring of slots covers the span, and a few slots at a time are sorted as they fall due. Records outside the
// ring, or in an overfull slot, go through a timing wheel.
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
  // Sized for up to about `records` records, which must lie in the pool that begins at `pool_start`.
  Calendar(Duration span, std::uint64_t records, std::byte* pool_start);

  // Resets an empty calendar, so that it accepts earlier times again.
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

  // The earliest record if it is due, or null. Records inserted afterwards must not be earlier than `now`.
  Record* front(Time now) noexcept {
    if (taken_ == sorted_count_) return refill(now);
    return sorted_[taken_]->time <= now ? sorted_[taken_] : nullptr;
  }
  // Call after front() has returned a record. Returns that record and some of the next ones, in order.
  std::span<Record* const> leading() noexcept {
    if (taken_ != sorted_count_) return std::span(sorted_).subspan(taken_, sorted_count_ - taken_);
    sorted_[0] = &tied_.front();
    return std::span(sorted_).first(1);
  }
  // Removes the first `count` records of leading().
  void pop_front(std::size_t count = 1) noexcept {
    taken_ == sorted_count_ ? tied_.pop_front() : void(taken_ += count);
  }

  // A lower bound on the earliest record's time. After front(now) has returned null, it is later than `now`.
  Time next_deadline() const noexcept {
    if (taken_ != sorted_count_) return sorted_[taken_]->time;
    return tied_.empty() ? std::min(wheel_.next_deadline(), start_of(first_slot())) : tied_.front().time;
  }

 private:
  static constexpr std::size_t word_bits = 64;
  static constexpr std::uint64_t no_slot = ~std::uint64_t{0};

  // A record's number is its offset in words from the start of the pool, plus 1. Number 0 means none.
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

  // If the ring is empty and `slot` lies beyond it, advances the ring to cover `slot` and returns true.
  bool reaches(std::uint64_t slot) noexcept;
  std::uint64_t first_slot() const noexcept;
  Record* refill(Time now) noexcept;
  // Sorts the records of `slot`, and of the later slots in the same bitmap word that have begun by `now`.
  void open(std::uint64_t slot, Time now) noexcept;
  // Collects the records of the slots in the mask `slots`. Returns their count, or more than found.size() if
  // they do not fit.
  std::size_t gather(std::size_t word, std::uint64_t slots, std::span<Record*> found) const noexcept;
  // Prefetches the records of upcoming slots, after `slots` slots have been opened.
  void fetch_ahead(std::uint64_t slots) const noexcept;
  void sort(std::span<Record* const> found, Time from, Duration width) noexcept;
  void insert_in_wheel(Record& record) noexcept;
  // Moves the chain that starts at record `number`, and any sorted records that are left, to the wheel.
  void move_to_wheel(std::uint32_t number) noexcept;

  std::uint64_t* origin_;
  Duration span_;
  std::size_t place_mask_;
  unsigned shift_;
  std::uint64_t next_ = 0;  // the ring's first slot
  std::uint64_t in_ring_ = 0;
  std::vector<std::uint32_t> latest_;  // each slot's newest record, which links to the one inserted before it
  std::vector<std::uint64_t> used_;
  std::vector<std::uint64_t> used_words_;
  // The sorted records of the slots opened last. While any are left, the wheel is empty.
  std::size_t taken_ = 0;
  std::size_t sorted_count_ = 0;
  std::array<Record*, 256> sorted_{};
  RecordList tied_;  // records from the wheel that share the earliest time, sorted by rank
  TimingWheel<RecordList> wheel_;
};

}  // namespace linksmith::pipeline
