// Links that carry a frame in whole cells, as ATM does.
#pragma once

#include <cstdint>

namespace linksmith::effects {

struct Cells {
  std::uint32_t size = 0;
  std::int32_t overhead = 0;

  std::uint32_t charge(std::uint32_t bytes) const noexcept {
    return (bytes + size - 1) / size * static_cast<std::uint32_t>(static_cast<std::int32_t>(size) + overhead);
  }
};

}  // namespace linksmith::effects
