// Places a graph's vertices in the plane, so that their distances are close to those along its edges.
#pragma once

#include <complex>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace linksmith::inline report {

using Point = std::complex<double>;

// An edge is about 1 long, and no two vertices are much closer than half of that. The same graph always gives
// the same places.
std::vector<Point> place_vertices(std::size_t count,
                                  std::span<const std::pair<std::size_t, std::size_t>> edges);

}  // namespace linksmith::inline report
