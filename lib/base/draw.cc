#include "base/draw.h"

#include <random>

namespace linksmith {

std::uint64_t fresh_seed() { return std::random_device{}(); }

}  // namespace linksmith
