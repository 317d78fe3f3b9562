// What one direction of a link does, with every default and unit already resolved.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "base/draw.h"
#include "base/quantities.h"
#include "packet/filter.h"
#include "pattern/pattern.h"

namespace linksmith {

inline constexpr std::uint64_t unbounded = std::numeric_limits<std::uint64_t>::max();

struct DirectionSettings {
  DrawStream draws{};  // named by seed, link and direction
  Filter exempt{};
  std::optional<std::uint32_t> mtu{};
  Probability loss{};
  std::vector<std::shared_ptr<const Pattern>> patterns{};
  std::uint64_t queue_frames = unbounded;
  std::uint64_t queue_bytes = unbounded;
  BitRate rate{};
  std::uint64_t burst = 0;  // bytes; 0 serialises
  std::int32_t overhead = 0;
  Duration delay{};
  Duration jitter{};
  bool jitter_reorders = false;
};

}  // namespace linksmith
