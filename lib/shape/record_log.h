// All that a direction holds, as one run of records in order of arrival. The queue and the delay line are two
// stretches of it, so a frame is copied in once and out once:
//
//     oldest ... delay line ... | next to be served ... queue ... | end
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>

#include "base/pinned.h"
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

  static constexpr std::uint32_t describe(std::uint32_t length, Kind kind) noexcept {
    return length << 8U | static_cast<std::uint32_t>(kind);
  }
  static constexpr std::size_t size_with(std::size_t body) noexcept {
    return (2 * sizeof(Record) + body - 1) / sizeof(Record) * sizeof(Record);
  }

  std::uint32_t length() const noexcept { return length_and_kind >> 8U; }
  Kind kind() const noexcept { return static_cast<Kind>(length_and_kind & 0xffU); }
  // `extra` is the room that the log's owner keeps between head and body, in records.
  std::uint8_t* body(std::size_t extra) noexcept { return reinterpret_cast<std::uint8_t*>(this + 1 + extra); }
  Record* following(std::size_t extra = 0) noexcept {
    return this + extra + size_with(kind() == Kind::packed ? length() : sizeof(void*)) / sizeof(Record);
  }
};
static_assert(sizeof(Record) == 16);

// The log does not count its records: its owner knows whether there is one to ask for.
class RecordLog : Pinned {
 public:
  // A chunk's bytes less its head and its end mark.
  static constexpr std::size_t chunk_room = Chunk::size - sizeof(Chunk) - sizeof(Record);
  static constexpr std::size_t longest_body = chunk_room - sizeof(Record);

  explicit RecordLog(ChunkPool& pool) noexcept : pool_(pool) {}
  // Every record must have been removed.
  ~RecordLog() {
    if (end_ != nullptr) pool_.leave(Chunk::around(end_));
  }

  // Room for a record with a body of at most longest_body, or null if the pool is empty.
  Record* append(std::size_t body) noexcept {
    const auto step = static_cast<std::ptrdiff_t>(Record::size_with(body) / sizeof(Record));
    if (limit_ - end_ < step && !grow()) [[unlikely]] {
      return nullptr;
    }
    Record* const record = end_;
    end_ += step;
    return record;
  }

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

  Record& oldest() noexcept {
    if (oldest_->kind() == Record::Kind::end_of_chunk) [[unlikely]] {
      Chunk& done = Chunk::around(oldest_);
      oldest_ = first_in(done.next);
      pool_.leave(done);
    }
    return *oldest_;
  }

  // Removes the record that oldest() last gave.
  void remove_oldest() noexcept {
    oldest_ = oldest_->following();
    prefetch_ahead();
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

 private:
  static Record* first_in(Chunk* chunk) noexcept { return reinterpret_cast<Record*>(chunk + 1); }

  bool grow() noexcept {
    Chunk* const chunk = pool_.take();
    if (chunk == nullptr) return false;
    if (end_ == nullptr) {
      oldest_ = served_ = first_in(chunk);
    } else {
      new (end_) Record{{}, 0, Record::describe(0, Record::Kind::end_of_chunk)};
      Chunk::around(end_).next = chunk;
    }
    end_ = first_in(chunk);
    limit_ = end_ + chunk_room / sizeof(Record);
    return true;
  }

  // After a long delay the oldest records come from main memory, and the next chunk can be anywhere.
  // GCC drops a call to a function that only prefetches, unless it is inlined first.
  [[gnu::always_inline]] void prefetch_ahead() const noexcept {
    constexpr std::size_t distance = 2 * kibibyte;
    Chunk& chunk = Chunk::around(oldest_);
    const std::size_t ahead = reinterpret_cast<std::uintptr_t>(oldest_) % Chunk::size + distance;
    const Chunk* const target = ahead < Chunk::size || chunk.next == nullptr ? &chunk : chunk.next;
    const std::byte* const line = reinterpret_cast<const std::byte*>(target) + ahead % Chunk::size;
    __builtin_prefetch(line);
    __builtin_prefetch(line + 64);
  }

  ChunkPool& pool_;
  Record* oldest_ = nullptr;
  Record* served_ = nullptr;
  Record* end_ = nullptr;
  Record* limit_ = nullptr;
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
