// An arena on huge pages, which reduces TLB misses for objects that the packet path accesses at random.
#pragma once

#include <memory_resource>

#include "core/mapping.h"

namespace linksmith::inline core {

// Falls back to the heap when it is full. Memory is freed only when the arena is destroyed.
class HugeArena : Mapping, public std::pmr::monotonic_buffer_resource {
 public:
  explicit HugeArena(std::size_t bytes) : Mapping(bytes), monotonic_buffer_resource(start(), bytes) {}
};

}  // namespace linksmith::inline core
