// Holds records until their deadlines. Records added in deadline order wait in a FIFO list, and the others in
// a Calendar. With equal deadlines, the lower rank leaves first, and then the record that was added first.
#pragma once

#include <memory>

#include "core/prefetch.h"
#include "link/chunk_pool.h"
#include "link/effects/values.h"
#include "link/pipeline/calendar.h"

namespace linksmith::pipeline {

class DelayLine : Immovable {
 public:
  explicit DelayLine(const ChunkPool& pool) noexcept : pool_(pool) {}

  // Sets up a Calendar, which may allocate. Without one, out-of-order records are sorted in linear time.
  void expect_disorder(Duration span, std::uint64_t records) {
    if (calendar_ && span <= calendar_->span()) return;
    auto wider = std::make_unique<Calendar>(span, records, pool_.start());
    while (Record* const record = first_other(never - Duration(1))) {
      calendar_ ? calendar_->pop_front() : strays_.pop_front();
      wider->insert(*record);
    }
    calendar_ = std::move(wider);
  }

  bool keeps_order() const noexcept { return calendar_ == nullptr; }
  bool has_in_order() const noexcept { return first_ != nullptr; }

  // The latest deadline that has been added to the in-order list.
  Time latest() const noexcept { return latest_; }

  // Returns whether the record went to the in-order list.
  [[gnu::always_inline]] bool add(Record& record, Time deadline, std::uint32_t rank) noexcept {
    record.time = deadline;
    record.set_charge(rank);
    if (deadline < latest_ || (deadline == latest_ && rank < latest_rank_)) {
      ++others_;
      record.time = std::max(deadline, released_until);
      calendar_ ? calendar_->insert(record) : add_stray(record);
      return false;
    }
    if (last_ == nullptr) {
      first_ = &record;
    } else if (after_last_ != &record) {
      last_->link_to(record);
    }
    extend_to(record);
    return true;
  }
  // The records' times must be their deadlines, and must not decrease.
  [[gnu::always_inline]] void add_bundle(RecordRun run, std::uint32_t rank) noexcept {
    while (run.count != 0 && !add(*run.first, run.first->time, rank)) run.skip(1);
    if (run.count <= 1) return;
    run.mark(rank);
    extend_to(run.last());
  }
  // Appends the records that are already linked behind the last one, up to `record`. They must be in order,
  // with their deadlines and ranks set.
  void extend_to(Record& record) noexcept {
    last_ = &record;
    after_last_ = record.next();
    latest_ = record.time;
    latest_rank_ = record.rank();
  }

  // Passes up to `most` due records to `take`, earliest first, as RecordRuns and ScatteredRuns. `take`
  // returns whether it wants more, and must not add records to this line.
  template <class Take>
  [[gnu::always_inline]] void release(Time now, std::size_t most, Take take) noexcept {
    for (bool goes_on = true; goes_on && most != 0;) {
      Record* const other = others_ == 0 ? nullptr : first_other(now);
      if (other != nullptr && (first_ == nullptr || other->leaves_before(*first_))) {
        const ScatteredRun run = take_others(&other, now, most);
        most -= run.count;
        goes_on = take(run);
      } else if (first_ != nullptr && first_->time <= now) {
        // Records with the same deadline as `other` leave one at a time, by rank.
        const RecordRun run = take_run(other == nullptr ? now : other->time - Duration(1), most);
        most -= run.count;
        goes_on = take(run);
      } else {
        return;
      }
    }
  }
  // Passes every due record to `take`, one at a time.
  template <class Take>
  void release_each(Time now, Take take) noexcept {
    release(now, unbounded, [&](const auto& run) {
      for (std::size_t i = 0; i < run.count; ++i) take(run[i]);
      return true;
    });
  }

  // Removes all records, in order, and resets the line.
  RecordList take_all() {
    RecordList all;
    release_each(never - Duration(1), [&](Record& record) { all.push_back(record); });
    latest_ = {};
    latest_rank_ = 0;
    if (calendar_) calendar_->restart();
    return all;
  }

  // A lower bound on the earliest deadline.
  Time next_deadline() const noexcept {
    const Time first = first_ == nullptr ? never : first_->time;
    if (others_ == 0) return first;
    return std::min(first, calendar_ ? calendar_->next_deadline() : strays_.front().time);
  }

  [[gnu::always_inline]] void prefetch_first() const noexcept {
    prefetch(first_, 3 * cache_line);
    pool_.prefetch_for_leaving(first_);
  }

  // Set by a pipeline that releases records ahead of its clock, since the Calendar cannot go back.
  Time released_until{};

 private:
  // Removes the earliest out-of-order record, `*first`, and the due records after it that fit one
  // ScatteredRun.
  [[gnu::always_inline]] ScatteredRun take_others(Record* const* first, Time now, std::size_t most) noexcept {
    const std::span<Record* const> next = calendar_ ? calendar_->leading() : std::span(first, 1);
    const Time until = first_ == nullptr ? now : std::min(now, first_->time - Duration(1));
    const std::uint32_t like = (*first)->tag & ~tag::rule_mask;
    most = (*first)->has_meta() ? 1 : std::min(most, next.size());
    std::size_t count = 1;
    while (count < most && next[count]->time <= until && (next[count]->tag & ~tag::rule_mask) == like)
      ++count;
    calendar_ ? calendar_->pop_front(count) : strays_.pop_front();
    others_ -= count;
    return {next.data(), count};
  }

  // Removes the first record of the list, and the records of its bundle that are due by `until`.
  [[gnu::always_inline]] RecordRun take_run(Time until, std::size_t most) noexcept {
    RecordRun run{first_, std::min(first_->bundled() + 1, most), first_->stride(), ahead_};
    Record* record = first_->at((run.count - 1) * run.stride);
    if (run.count > 1 && record->time > until) {
      for (record = first_, run.count = 1; record->at(run.stride)->time <= until; ++run.count)
        record = record->at(run.stride);
    }
    first_ = record == last_ ? last_ = nullptr : record->next();
    // After a long delay the next chunk is no longer in the cache, so it is worth prefetching.
    if (!ChunkPool::share_chunk(record, first_) && first_ != nullptr)
      ahead_ = pool_.distance_to_successor(first_);
    return run;
  }

  [[gnu::noinline]] void add_stray(Record& record) noexcept {
    strays_.insert(record, [](const Record& a, const Record& b) { return a.leaves_before(b); });
  }
  Record* first_other(Time now) noexcept {
    if (calendar_) return calendar_->front(now);
    return !strays_.empty() && strays_.front().time <= now ? &strays_.front() : nullptr;
  }

  Record* first_ = nullptr;
  Record* last_ = nullptr;
  Record* after_last_ = nullptr;  // where the link of `last_` points
  Time latest_{};
  std::uint32_t latest_rank_ = 0;
  std::uint64_t others_ = 0;
  std::ptrdiff_t ahead_ = 0;
  std::unique_ptr<Calendar> calendar_;
  const ChunkPool& pool_;
  RecordList strays_;  // the out-of-order records, if there is no Calendar
};

}  // namespace linksmith::pipeline
