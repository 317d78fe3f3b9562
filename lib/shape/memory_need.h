// How much a direction can come to hold, from its rate, delay and queue.
#pragma once

#include <cstdint>
#include <optional>

#include "shape/settings.h"

namespace linksmith {

// The most frames of this length that it holds at once. Nothing where no rate bounds the delay line.
std::optional<std::uint64_t> frames_held(const DirectionSettings& settings, std::uint32_t length);

// The chunk memory that is enough for frames of any one length up to `longest`, if all were packed.
std::optional<std::uint64_t> memory_need(const DirectionSettings& settings, std::uint32_t longest);

}  // namespace linksmith
