// The memory that one worker's queues and delay lines share, handed out in equal chunks.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>
#include <utility>

#include "core/mapping.h"
#include "core/quantities.h"

namespace linksmith::inline link {

// Methods identify a chunk by any address within it.
class ChunkPool : Immovable {
 public:
  static constexpr std::size_t chunk_size = 16 * kibibyte;
  // The limit exists because records are indexed by 32-bit numbers.
  static constexpr std::uint64_t largest = 32 * gibibyte;

  // Provides as many whole chunks as fit in `bytes`, and reserves address space to grow to `most` bytes.
  // Pages are faulted in on first use.
  explicit ChunkPool(std::uint64_t bytes, std::uint64_t most = 0)
      : count_(std::min(bytes, largest) / chunk_size),
        memory_(std::min(std::max(bytes, most), largest)),
        heads_(new Head[std::min(std::max(bytes, most), largest) / chunk_size]) {}

  // Prefaults the pages between two offsets, so that no packet waits for a page fault. Any thread may call
  // this for a range that the pool has not grown into yet.
  void touch(std::uint64_t from, std::uint64_t to) { memory_.touch(from, to); }
  // `bytes` must not exceed the reserved address space.
  void grow_to(std::uint64_t bytes) noexcept { count_ = std::max<std::size_t>(count_, bytes / chunk_size); }

  // Allocates a chunk with a reference count of `users`, or returns null if none is free. The most recently
  // freed chunk is reused first, since it is still in the cache.
  std::byte* take(std::uint32_t users) noexcept {
    if (free_count_ == 0 && fresh_ == count_) return nullptr;
    const std::uint32_t number = free_count_ == 0 ? fresh_++ : std::exchange(free_, heads_[free_].next);
    free_count_ -= free_count_ == 0 ? 0 : 1;
    heads_[number] = {users, number};
    return start() + number * chunk_size;
  }

  // Drops `users` references, and frees the chunk when none is left.
  void leave(const void* chunk, std::uint32_t users = 1) noexcept {
    const std::uint32_t number = number_of(chunk);
    heads_[number].users -= users;
    if (heads_[number].users != 0) return;
    heads_[number].next = std::exchange(free_, number);
    ++free_count_;
  }

  [[gnu::always_inline]] void prefetch_for_leaving(const void* chunk) const noexcept {
    if (chunk != nullptr) __builtin_prefetch(&heads_[number_of(chunk)]);
  }

  static bool share_chunk(const void* a, const void* b) noexcept {
    return (reinterpret_cast<std::uintptr_t>(a) ^ reinterpret_cast<std::uintptr_t>(b)) < chunk_size;
  }

  // Records that `next` was filled after `chunk`. This is only a hint for prefetching.
  void note_successor(const void* chunk, const void* next) noexcept {
    heads_[number_of(chunk)].next = number_of(next);
  }
  std::ptrdiff_t distance_to_successor(const void* chunk) const noexcept {
    return (std::ptrdiff_t{heads_[number_of(chunk)].next} - number_of(chunk)) * std::ptrdiff_t{chunk_size};
  }

  std::byte* start() const noexcept { return memory_.start(); }
  bool is_nearly_full() const noexcept { return fresh_ - free_count_ > count_ - count_ / 8; }
  // The memory that is not reserved for any direction.
  std::uint64_t spare_bytes() const noexcept {
    return count_ * chunk_size - std::min<std::uint64_t>(promised, count_ * chunk_size);
  }
  std::uint64_t bytes_in_use() const noexcept { return (fresh_ - free_count_) * chunk_size; }
  std::uint64_t peak_bytes() const noexcept { return fresh_ * chunk_size; }

  // The bytes reserved for all directions' delay lines and queues. For a default queue, only the guaranteed
  // part is reserved.
  std::uint64_t promised = 0;

 private:
  // Chunk headers are stored separately from the chunks, so that they stay in the cache.
  struct Head {
    std::uint32_t users;
    std::uint32_t next;  // for a free chunk, the next in the free list; otherwise its successor
  };

  std::uint32_t number_of(const void* chunk) const noexcept {
    return static_cast<std::uint32_t>(
        static_cast<std::size_t>(static_cast<const std::byte*>(chunk) - start()) / chunk_size);
  }

  std::size_t count_;
  Mapping memory_;
  // Left uninitialised, so that its pages are not faulted in yet.
  std::unique_ptr<Head[]> heads_;  // NOLINT(modernize-avoid-c-arrays)
  std::uint32_t fresh_ = 0;        // chunks from this one on were never used
  std::uint32_t free_ = 0;
  std::uint32_t free_count_ = 0;
};

}  // namespace linksmith::inline link
