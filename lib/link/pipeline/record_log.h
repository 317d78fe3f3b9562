// An append-only allocator for a queue's records, in a pool's chunks. A chunk returns to the pool when its
// last record is freed, even if the log no longer exists.
#pragma once

#include "core/immovable.h"
#include "core/prefetch.h"
#include "link/chunk_pool.h"
#include "link/pipeline/record.h"

namespace linksmith::pipeline {

class RecordLog : Immovable {
 public:
  static constexpr std::size_t longest_body = ChunkPool::chunk_size - sizeof(Record) - sizeof(PacketMeta);

  // The unused part of the last chunk.
  struct Tail {
    Record* end = nullptr;
    std::uint32_t room = 0;
    std::uint32_t records = 0;  // how many records have been appended to the chunk

    // Reserves `count` records of `size` bytes each, and returns the last one.
    Record* append(std::size_t size, std::size_t count = 1) noexcept {
      room -= static_cast<std::uint32_t>(size * count);
      records += static_cast<std::uint32_t>(count);
      return std::exchange(end, end->at(size * count))->at(size * (count - 1));
    }
  };

  // Cache colouring: logs with different `colour` start on different cache lines, so that many logs that fill
  // at the same pace do not evict each other.
  RecordLog(ChunkPool& pool, std::uint32_t colour) noexcept
      : pool_(pool), skipped_(colour % 64 * cache_line) {}
  ~RecordLog() { close(); }

  // Starts a chunk with room for this many bytes. False if the pool is empty.
  [[gnu::noinline]] bool grow(std::size_t size) noexcept {
    std::byte* const chunk = pool_.take(open_users);
    if (chunk == nullptr) return false;
    if (tail.end != nullptr) pool_.note_successor(last_byte(), chunk);
    close();
    const std::size_t skipped = size + skipped_ <= ChunkPool::chunk_size ? skipped_ : 0;
    skipped_ = 0;
    tail = {reinterpret_cast<Record*>(chunk + skipped),
            static_cast<std::uint32_t>(ChunkPool::chunk_size - skipped)};
    return true;
  }

  // Copies a record, with a PacketMeta if it had one or `adds_meta` is set. Returns null if the pool is
  // empty.
  Record* copy(Record& record, bool adds_meta) noexcept {
    const std::size_t size = Record::size_with(Record::body_size(record.tag));
    adds_meta = adds_meta || record.has_meta();
    const std::size_t whole = size + (adds_meta ? sizeof(PacketMeta) : 0);
    if (tail.room < whole && !grow(whole)) return nullptr;
    Record* const made = tail.append(whole);
    __builtin_memcpy(made, &record, size);
    made->tag |= adds_meta ? tag::has_meta : 0;
    if (adds_meta) new (&made->meta()) PacketMeta(record.has_meta() ? record.meta() : PacketMeta{});
    return made;
  }

  Tail tail;

 private:
  // An open chunk starts with more references than it can have records, so that append() need not update the
  // pool. close() drops the excess.
  static constexpr std::uint32_t open_users = ChunkPool::chunk_size;

  const std::byte* last_byte() const noexcept {
    return reinterpret_cast<std::byte*>(tail.end) + tail.room - 1;
  }
  void close() noexcept {
    if (tail.end != nullptr) pool_.leave(last_byte(), open_users - tail.records);
  }

  ChunkPool& pool_;
  std::size_t skipped_;
};

}  // namespace linksmith::pipeline
