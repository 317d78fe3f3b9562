// Asks for memory ahead of its use.
#pragma once

#include <cstddef>

namespace linksmith {

inline constexpr std::size_t cache_line = 64;

// Any address will do. GCC drops a call to a function that only prefetches, unless it is inlined first.
[[gnu::always_inline]] inline void prefetch(const void* start, std::size_t bytes = cache_line) noexcept {
#pragma GCC unroll 16
  for (std::size_t offset = 0; offset < bytes; offset += cache_line)
    __builtin_prefetch(static_cast<const std::byte*>(start) + offset);
}

}  // namespace linksmith
