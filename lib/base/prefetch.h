// Asks for memory ahead of its use.
#pragma once

#include <cstddef>

namespace linksmith {

inline constexpr std::size_t cache_line = 64;

// Objects that lie this far apart spread over all of a cache's sets.
constexpr std::size_t in_odd_lines(std::size_t bytes) noexcept {
  return ((bytes + cache_line - 1) / cache_line | 1U) * cache_line;
}

// Any address will do. GCC drops a call to a function that only prefetches, unless it is inlined first.
[[gnu::always_inline]] inline void prefetch(const void* start, std::size_t bytes = cache_line) noexcept {
#pragma GCC unroll 16
  for (std::size_t offset = 0; offset < bytes; offset += cache_line)
    __builtin_prefetch(static_cast<const std::byte*>(start) + offset);
}

// The same for a part of an object.
[[gnu::always_inline]] inline void prefetch_between(const void* start, const void* end) noexcept {
  prefetch(start, static_cast<std::size_t>(static_cast<const std::byte*>(end) -
                                           static_cast<const std::byte*>(start)));
  prefetch(static_cast<const std::byte*>(end) - 1);
}

}  // namespace linksmith
