#include "core/draw.h"

#include <random>

namespace linksmith::inline core {

std::uint64_t fresh_seed() { return std::random_device{}(); }

}  // namespace linksmith::inline core
