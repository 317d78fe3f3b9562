// An anonymous memory mapping, on transparent huge pages if the kernel provides them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/immovable.h"

namespace linksmith::inline core {

class Mapping : Immovable {
 public:
  // Only reserves address space. Each page is allocated on first touch, on the touching CPU's NUMA node.
  explicit Mapping(std::uint64_t bytes);
  ~Mapping();

  // Aligned to a huge page.
  std::byte* start() const noexcept { return start_; }
  // Prefaults the pages between two offsets, and may overwrite their content.
  void touch(std::uint64_t from, std::uint64_t to);

 private:
  std::size_t mapped_size_;
  void* mapped_;
  std::byte* start_ = nullptr;
};

}  // namespace linksmith::inline core
