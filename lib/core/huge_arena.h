// Memory for objects that packets reach in no order. On huge pages, they miss the TLB far less.
#pragma once

#include <memory_resource>

#include "core/mapping.h"

namespace linksmith::inline core {

// Beyond its size it goes on with the heap. Nothing is freed before the whole is.
class HugeArena : Mapping, public std::pmr::monotonic_buffer_resource {
 public:
  explicit HugeArena(std::size_t bytes) : Mapping(bytes), monotonic_buffer_resource(start(), bytes) {}
};

}  // namespace linksmith::inline core
