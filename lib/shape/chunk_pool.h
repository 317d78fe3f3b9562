// The memory that one worker's queues and delay lines share, handed out in equal chunks.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <new>

#include "base/mapping.h"
#include "base/quantities.h"

namespace linksmith {

// The head of a chunk; records follow it. Chunks are aligned to their size.
struct alignas(16) Chunk {
  static constexpr std::size_t size = 16 * kibibyte;

  Chunk* next = nullptr;
  std::uint32_t users = 1;

  static Chunk& around(void* inside) noexcept {
    auto* const byte = static_cast<std::byte*>(inside);
    return *reinterpret_cast<Chunk*>(byte - reinterpret_cast<std::uintptr_t>(byte) % size);
  }
};

class ChunkPool : Pinned {
 public:
  // Records link to each other by 32-bit distances.
  static constexpr std::uint64_t largest = 32 * gibibyte;

  // Offers the whole chunks in `bytes`, and reserves address space to grow to `most`. Pages are backed when
  // first used.
  explicit ChunkPool(std::uint64_t bytes, std::uint64_t most = 0)
      : count_(std::min(bytes, largest) / Chunk::size), memory_(std::min(std::max(bytes, most), largest)) {}

  // Backs the pages between two offsets now, so that no packet waits for the kernel. Any thread may do so for
  // what the pool does not offer yet.
  void touch(std::uint64_t from, std::uint64_t to) { memory_.touch(from, to); }
  // Within what was reserved.
  void grow_to(std::uint64_t bytes) noexcept { count_ = std::max<std::size_t>(count_, bytes / Chunk::size); }

  // Null when all are in use. The chunk freed last comes first: it is still in the cache.
  Chunk* take() noexcept {
    if (free_ == nullptr) return fresh_ == count_ ? nullptr : new (start() + fresh_++ * Chunk::size) Chunk;
    Chunk* const chunk = free_;
    free_ = chunk->next;
    --free_count_;
    return new (chunk) Chunk;
  }

  // One user less; the last one frees the chunk.
  void leave(Chunk& chunk) noexcept {
    if (--chunk.users != 0) return;
    chunk.next = free_;
    free_ = &chunk;
    ++free_count_;
  }

  std::byte* start() const noexcept { return memory_.start(); }
  bool is_nearly_full() const noexcept { return fresh_ - free_count_ > count_ - count_ / 8; }
  // What no direction has been promised.
  std::uint64_t spare_bytes() const noexcept {
    return count_ * Chunk::size - std::min<std::uint64_t>(promised, count_ * Chunk::size);
  }
  std::uint64_t bytes_in_use() const noexcept { return (fresh_ - free_count_) * Chunk::size; }
  std::uint64_t peak_bytes() const noexcept { return fresh_ * Chunk::size; }

  // The sum of what its directions need for their delays, and for queues other than a default's growth.
  std::uint64_t promised = 0;

 private:
  std::size_t count_;
  Mapping memory_;
  std::size_t fresh_ = 0;  // chunks from this one on were never used
  Chunk* free_ = nullptr;
  std::size_t free_count_ = 0;
};

}  // namespace linksmith
