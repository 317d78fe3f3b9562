// Memory of the process's own, on transparent huge pages where the kernel gives them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/immovable.h"

namespace linksmith::inline core {

class Mapping : Immovable {
 public:
  // Only reserves the addresses. A page is backed when it is first used, on the NUMA node of that CPU.
  explicit Mapping(std::uint64_t bytes);
  ~Mapping();

  // Aligned to a huge page.
  std::byte* start() const noexcept { return start_; }
  // Backs the pages between two offsets now, and may overwrite what they hold.
  void touch(std::uint64_t from, std::uint64_t to);

 private:
  std::size_t mapped_size_;
  void* mapped_;
  std::byte* start_ = nullptr;
};

}  // namespace linksmith::inline core
