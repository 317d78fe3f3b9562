// Cache prefetch helpers for the packet path.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace linksmith::inline core {

inline constexpr std::size_t cache_line = 64;

// Rounds up to an odd number of cache lines. Objects at such a stride spread over all of a cache's sets.
constexpr std::size_t round_to_odd_cache_lines(std::size_t bytes) noexcept {
  return ((bytes + cache_line - 1) / cache_line | 1U) * cache_line;
}

// The address need not be valid. GCC drops a call to a function that only prefetches, unless it is inlined.
[[gnu::always_inline]] inline void prefetch(const void* start, std::size_t bytes = cache_line) noexcept {
#pragma GCC unroll 16
  for (std::size_t offset = 0; offset < bytes; offset += cache_line) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): nothing may be added to a null pointer
    __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(start) + offset));
  }
}

// Takes the lines away from the cores that share them. Without the instruction, GCC would only read them.
[[gnu::always_inline]] inline void prefetch_for_writing(const void* start, std::size_t bytes) noexcept {
  for (std::size_t offset = 0; offset < bytes; offset += cache_line) {
    const char* const line = static_cast<const char*>(start) + offset;
#ifdef __x86_64__
    asm volatile("prefetchw %0" : : "m"(*line));
#else
    __builtin_prefetch(line, 1);
#endif
  }
}

// Prefetches the bytes from `start` up to `end`.
[[gnu::always_inline]] inline void prefetch_between(const void* start, const void* end) noexcept {
  prefetch(start, reinterpret_cast<std::uintptr_t>(end) - reinterpret_cast<std::uintptr_t>(start));
  prefetch(static_cast<const std::byte*>(end) - 1);
}

// Calls `work` on each item, with a two-stage prefetch for item sets that do not fit in the cache. `far` runs
// four items ahead and prefetches the item. `near` runs two ahead and prefetches what the item points to.
template <class Item>
[[gnu::always_inline]] inline void for_each_prefetched(std::span<Item> items, auto far, auto near,
                                                       auto work) {
  constexpr std::size_t step = 2;
  if (items.size() == 1) return work(items[0]);
  for (std::size_t i = 0; i < items.size() + 2 * step; ++i) {
    if (i < items.size()) far(items[i]);
    if (i - step < items.size()) near(items[i - step]);
    if (i >= 2 * step) work(items[i - 2 * step]);
  }
}

}  // namespace linksmith::inline core
