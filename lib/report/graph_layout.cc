#include "report/graph_layout.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/draw.h"

namespace linksmith::inline report {
namespace {

// The layout is O(n^2), so larger graphs keep their initial spiral.
constexpr std::size_t most_laid_out = 2000;

// All-pairs hop counts. Disconnected vertices get a finite distance, so components are drawn a little apart.
std::vector<std::vector<float>> hop_distances(std::size_t count,
                                              std::span<const std::pair<std::size_t, std::size_t>> edges) {
  std::vector<std::vector<std::size_t>> neighbours(count);
  for (const auto& [a, b] : edges) {
    neighbours[a].push_back(b);
    neighbours[b].push_back(a);
  }
  std::vector<std::vector<float>> distances(count, std::vector<float>(count, -1));
  float longest = 0;
  for (std::size_t from = 0; from < count; ++from) {
    std::vector<float>& own = distances[from];
    own[from] = 0;
    std::vector<std::size_t> reached{from};
    for (std::size_t i = 0; i < reached.size(); ++i) {
      for (const std::size_t next : neighbours[reached[i]]) {
        if (own[next] < 0) longest = std::max(longest, own[reached.emplace_back(next)] = own[reached[i]] + 1);
      }
    }
  }
  for (std::vector<float>& own : distances) std::ranges::replace(own, -1.0F, longest / 2 + 1);
  return distances;
}

// Rotates the layout so that its long axis is horizontal.
void lay_flat(std::vector<Point>& places) {
  Point centre;
  for (const Point place : places) centre += place / static_cast<double>(places.size());
  Point squares;
  for (const Point place : places) squares += (place - centre) * (place - centre);
  for (Point& place : places) place = (place - centre) * std::polar(1.0, -std::arg(squares) / 2);
  if (places[0].real() > 0) std::ranges::transform(places, places.begin(), std::negate{});
}

}  // namespace

// Minimises stress by stochastic gradient descent over vertex pairs (Zheng, Pawar and Goodman, 2019).
std::vector<Point> place_vertices(std::size_t count,
                                  std::span<const std::pair<std::size_t, std::size_t>> edges) {
  constexpr double golden_angle = 2 * std::numbers::pi * (2 - std::numbers::phi);
  constexpr int sweeps = 30;
  constexpr double least_distance = 0.55;
  std::vector<Point> places;
  places.reserve(count);
  for (std::size_t i = 0; i < count; ++i)
    places.push_back(
        std::polar(0.5 * std::sqrt(static_cast<double>(i)), golden_angle * static_cast<double>(i)));
  if (count < 2 || count > most_laid_out) return places;
  const std::vector<std::vector<float>> distances = hop_distances(count, edges);
  const auto pull = [&](std::size_t a, std::size_t b, double wanted, double strength) {
    const Point apart = places[a] - places[b] + 1e-9;
    const Point move = apart * (1 - wanted / std::sqrt(std::norm(apart))) * std::min(strength, 1.0) / 2.0;
    places[a] -= move;
    places[b] += move;
  };
  const DrawStream draws(0, {"layout"});
  const double first_step = std::pow(std::ranges::max(distances[0]) * 2, 2);
  for (std::uint64_t sweep = 0, drawn = 0; sweep < sweeps; ++sweep) {
    const double step = first_step * std::pow(0.02 / first_step, static_cast<double>(sweep) / (sweeps - 1));
    for (std::size_t pair = 0; pair < std::min<std::size_t>(count * count * 2, 500'000); ++pair) {
      const std::size_t a = draws.below(count, ++drawn);
      const std::size_t b = draws.below(count, ++drawn);
      if (a != b) pull(a, b, distances[a][b], step / std::pow(distances[a][b], 2));
    }
  }
  // A hub's neighbours need more room than one hop gives them.
  const double crowding =
      std::sqrt(static_cast<double>(count)) * 0.35 /
      std::abs(std::ranges::max(places, {}, [&](Point place) { return std::norm(place - places[0]); }) -
               places[0]);
  for (Point& place : places) place *= std::max(2 * crowding, 1.0);
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    for (std::size_t a = 0; a < count; ++a) {
      for (std::size_t b = 0; b < a; ++b) {
        if (std::norm(places[a] - places[b]) < least_distance * least_distance) pull(a, b, least_distance, 1);
      }
    }
  }
  lay_flat(places);
  return places;
}

}  // namespace linksmith::inline report
