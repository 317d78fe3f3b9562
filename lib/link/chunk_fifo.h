// A FIFO of small values in a pool's chunks, for the packet path, which must not allocate.
#pragma once

#include <array>
#include <type_traits>
#include <utility>

#include "link/chunk_pool.h"

namespace linksmith::inline link {

template <class Value>
class ChunkFifo {
  static_assert(std::is_trivially_copyable_v<Value>);

 public:
  explicit ChunkFifo(ChunkPool& pool) noexcept : pool_(pool) {}
  // Leaves `other` empty, and ready for use.
  ChunkFifo(ChunkFifo&& other) noexcept
      : pool_(other.pool_), first_(std::exchange(other.first_, {})), end_(std::exchange(other.end_, {})) {}
  ~ChunkFifo() {
    clear();
    if (first_.chunk != nullptr) pool_.leave(first_.chunk);
  }

  bool empty() const noexcept { return end_.index == 0; }
  const Value& front() const noexcept { return first_.chunk->values[first_.index]; }

  // Drops the value if the pool is empty.
  void push_back(const Value& value) noexcept {
    if (end_.chunk == nullptr || end_.index == per_chunk) [[unlikely]] {
      auto* const chunk = reinterpret_cast<Chunk*>(pool_.take(1));
      if (chunk == nullptr) return;
      (end_.chunk == nullptr ? first_.chunk : end_.chunk->next) = chunk;
      end_ = {chunk, 0};
    }
    end_.chunk->values[end_.index++] = value;
  }

  // The last chunk is kept for the next value.
  void pop_front() noexcept {
    if (++first_.index == end_.index && first_.chunk == end_.chunk) {
      first_.index = end_.index = 0;
    } else if (first_.index == per_chunk) {
      pool_.leave(std::exchange(first_, {first_.chunk->next, 0}).chunk);
    }
  }

  void clear() noexcept {
    while (!empty()) pop_front();
  }

 private:
  static constexpr std::size_t per_chunk = ChunkPool::chunk_size / sizeof(Value) - 1;

  struct Chunk {
    std::array<Value, per_chunk> values;
    Chunk* next;
  };
  struct Place {
    Chunk* chunk = nullptr;
    std::size_t index = 0;
  };

  ChunkPool& pool_;
  Place first_;
  Place end_;
};

}  // namespace linksmith::inline link
