// Lays out a graph in 2D, so that the distance between two vertices is close to their hop count.
#pragma once

#include <complex>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace linksmith::inline report {

using Point = std::complex<double>;

// Returns each vertex's position, the same on every call. An edge is about 1 unit long, and no two vertices
// are much closer than 0.5.
std::vector<Point> place_vertices(std::size_t count,
                                  std::span<const std::pair<std::size_t, std::size_t>> edges);

}  // namespace linksmith::inline report
