// All that a direction holds, as one run of records in order of arrival. The queue and the delay line are two
// stretches of it, so a frame is copied in once and out once:
//
//     oldest ... delay line ... | next to be served ... queue ... | end
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>

#include "base/pinned.h"
#include "base/prefetch.h"
#include "base/quantities.h"
#include "shape/chunk_pool.h"

namespace linksmith {

// The head of a record. Its body follows: the frame's bytes, or a pointer to the frame.
struct alignas(16) Record {
  enum class Kind : std::uint8_t { packed, held, end_of_chunk };

  Time time;  // the arrival while it is queued, then the deadline
  // While it is queued, the jitter draw (plain path) or the bytes charged (full path). In a RecordList, the
  // distance in records to the next.
  std::uint32_t link;
  std::uint32_t length_and_kind;

  // `priority` has four bits.
  static constexpr std::uint32_t describe(std::uint32_t length, Kind kind,
                                          std::uint32_t priority = 0) noexcept {
    return length << 8U | priority << 4U | static_cast<std::uint32_t>(kind);
  }
  static constexpr std::size_t size_with(std::size_t body) noexcept {
    return (2 * sizeof(Record) + body - 1) / sizeof(Record) * sizeof(Record);
  }

  std::uint32_t length() const noexcept { return length_and_kind >> 8U; }
  Kind kind() const noexcept { return static_cast<Kind>(length_and_kind & 0xfU); }
  std::uint32_t priority() const noexcept { return length_and_kind >> 4U & 0xfU; }
  // `extra` is the room that the log's owner keeps between head and body, in records.
  std::uint8_t* body(std::size_t extra) noexcept { return reinterpret_cast<std::uint8_t*>(this + 1 + extra); }
  // In records, without the extra.
  std::size_t extent() const noexcept {
    return size_with(kind() == Kind::packed ? length() : sizeof(void*)) / sizeof(Record);
  }
  Record* following(std::size_t extra = 0) noexcept { return this + extra + extent(); }
};
static_assert(sizeof(Record) == 16);

// Records of one length and kind that follow each other.
struct RecordRun {
  Record* first;
  std::size_t extent;
  std::size_t count = 1;
  std::ptrdiff_t ahead = 0;  // to what is worth fetching while each is worked on

  template <class Visit>
  [[gnu::always_inline]] void for_each(Visit visit) const noexcept {
    Record* record = first;
    const std::size_t step = extent;
    const std::ptrdiff_t distance = ahead;
    for (std::size_t i = 0, end = count; i < end; ++i, record += step) {
      prefetch(record + distance, 2 * cache_line);
      visit(*record, i);
    }
  }
};

// The log does not count its records: its owner knows whether there is one to ask for.
class RecordLog : Pinned {
 public:
  // A chunk's bytes less its head and its end mark.
  static constexpr std::size_t chunk_room = Chunk::size - sizeof(Chunk) - sizeof(Record);
  static constexpr std::size_t longest_body = chunk_room - sizeof(Record);

  // The unused part of the last chunk.
  struct Tail {
    Record* end = nullptr;
    Record* limit = nullptr;

    // Null if it does not fit.
    Record* append(std::size_t body) noexcept {
      const auto step = static_cast<std::ptrdiff_t>(Record::size_with(body) / sizeof(Record));
      if (limit - end < step) [[unlikely]] {
        return nullptr;
      }
      return std::exchange(end, end + step);
    }
  };

  // Logs of different colours start on different cache lines, so that many which fill in step do not evict
  // each other.
  explicit RecordLog(ChunkPool& pool, std::uint32_t colour = 0) noexcept : pool_(pool), colour_(colour) {}
  // Every record must have been removed.
  ~RecordLog() {
    if (tail_.end != nullptr) pool_.leave(Chunk::around(tail_.end));
  }

  // Room for a record with a body of at most longest_body, or null if the pool is empty.
  Record* append(std::size_t body) noexcept {
    Record* const record = tail_.append(body);
    return record != nullptr || !grow(body) ? record : tail_.append(body);
  }

  Tail& tail() noexcept { return tail_; }
  const ChunkPool& pool() const noexcept { return pool_; }
  std::byte* pool_start() const noexcept { return pool_.start(); }

  Record& next_to_serve() noexcept {
    if (served_->kind() == Record::Kind::end_of_chunk) [[unlikely]] {
      served_ = first_in(Chunk::around(served_).next);
    }
    return *served_;
  }

  // Moves the record that next_to_serve() last gave from the queue to the delay line.
  Record& serve() noexcept {
    Record& record = *served_;
    served_ = record.following();
    return record;
  }

  // The same for all before this one.
  void serve_up_to(Record* record) noexcept { served_ = record; }

  Record& oldest() noexcept {
    if (oldest_->kind() == Record::Kind::end_of_chunk) [[unlikely]] {
      leave_chunk(Chunk::around(oldest_));
    }
    return *oldest_;
  }

  // Removes up to `most` records while their times are at or before `until`, and returns how many. `take`
  // gets them first, a run at a time.
  template <class Take>
  std::uint64_t remove_until(Time until, std::uint64_t most, Take take) noexcept {
    std::uint64_t left = most;
    while (left != 0 && oldest().time <= until) {
      RecordRun run{oldest_, oldest_->extent(), 0, ahead_};
      const std::uint32_t like = oldest_->length_and_kind;
      Record* record = oldest_;
      do {
        record += run.extent;
      } while (++run.count < left && record->length_and_kind == like && record->time <= until);
      take(run);
      oldest_ = record;
      left -= run.count;
    }
    return most - left;
  }

  // Removes the oldest of two or more records if its time is at or before `until`, and the next one's, in the
  // same chunk, is later.
  Record* remove_lone(Time until) noexcept {
    Record& record = oldest();
    Record* const next = record.following();
    if (record.time > until || next->time <= until) return nullptr;  // an end mark's time is 0
    oldest_ = next;
    return &record;
  }

  // Takes the record that next_to_serve() last gave out of a log that has no delay line, and pins it.
  Record& take_out(std::size_t extra) noexcept {
    Record& record = oldest();
    pin(record);
    oldest_ = served_ = record.following(extra);
    return record;
  }

  // A pinned record stays in memory after its removal, so that it can leave out of order.
  static void pin(Record& record) noexcept { ++Chunk::around(&record).users; }
  void unpin(Record& record) noexcept { pool_.leave(Chunk::around(&record)); }

  // For a log that is seldom used, shortly before it is. Each also asks for what the next use will need.
  [[gnu::always_inline]] void prefetch_tail() const noexcept {
    prefetch(served_);
    prefetch(tail_.end, 4 * cache_line);
  }
  [[gnu::always_inline]] void prefetch_oldest() const noexcept { prefetch(oldest_, 5 * cache_line); }

 private:
  static Record* first_in(Chunk* chunk) noexcept { return reinterpret_cast<Record*>(chunk + 1); }

  [[gnu::noinline]] bool grow(std::size_t body) noexcept {
    Chunk* const chunk = pool_.take();
    if (chunk == nullptr) return false;
    Record* first = first_in(chunk);
    if (tail_.end == nullptr) {
      const std::size_t skipped = colour_ % 64 * cache_line;
      if (skipped + body <= longest_body) first += skipped / sizeof(Record);
      oldest_ = served_ = first;
    } else {
      new (tail_.end) Record{{}, 0, Record::describe(0, Record::Kind::end_of_chunk)};
      Chunk::around(tail_.end).next = chunk;
    }
    tail_ = {first, first_in(chunk) + chunk_room / sizeof(Record)};
    return true;
  }

  void leave_chunk(Chunk& done) noexcept {
    Chunk& chunk = *done.next;
    oldest_ = first_in(&chunk);
    ahead_ = chunk.next == nullptr ? 0 : first_in(chunk.next) - oldest_;
    pool_.leave(done);
  }

  ChunkPool& pool_;
  Record* oldest_ = nullptr;
  Record* served_ = nullptr;
  Tail tail_;
  // From the oldest record to the same place in the next chunk, which after a long delay is in main memory.
  std::ptrdiff_t ahead_ = 0;
  std::uint32_t colour_;
};

// A first-in first-out list of records, such as a slot of a timing wheel.
class RecordList {
 public:
  bool empty() const noexcept { return first_ == nullptr; }
  Record& front() const noexcept { return *first_; }
  Record& back() const noexcept { return *last_; }

  void push_back(Record& record) noexcept {
    if (empty()) {
      first_ = &record;
    } else {
      last_->link = static_cast<std::uint32_t>(&record - last_);
    }
    last_ = &record;
  }

  void pop_front() noexcept {
    first_ = first_ == last_ ? nullptr : first_ + static_cast<std::int32_t>(first_->link);
  }

  Record& take_front() noexcept {
    Record& record = *first_;
    pop_front();
    return record;
  }

 private:
  Record* first_ = nullptr;
  Record* last_ = nullptr;
};

}  // namespace linksmith
