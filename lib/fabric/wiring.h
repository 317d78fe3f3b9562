// Turns a direction of a topology into the settings of the pipeline that carries it.
#pragma once

#include <cstdint>

#include "shape/settings.h"
#include "topology/topology.h"

namespace linksmith {

DirectionSettings settings_for(const LinkDirection& direction, std::uint64_t seed);

}  // namespace linksmith
