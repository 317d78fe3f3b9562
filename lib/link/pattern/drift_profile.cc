#include "link/pattern/drift_profile.h"

#include <algorithm>

namespace linksmith::inline pattern {
namespace {

constexpr std::size_t bin_count = 128;

// Each value is shared between the two nearest bins' centres, which keeps the mean. The first and the last
// centre are the ends of the range.
std::vector<double> shares_by_bin(std::span<const std::int16_t> table, double low, double width) {
  std::vector<double> shares(bin_count);
  for (const std::int16_t value : table) {
    const double place = (value - low) / width;
    const std::size_t below = std::min(static_cast<std::size_t>(place), bin_count - 2);
    const double above = place - static_cast<double>(below);
    shares[below] += (1 - above) / static_cast<double>(table.size());
    shares[below + 1] += above / static_cast<double>(table.size());
  }
  return shares;
}

// The unit is the bin width, squared.
double variance_of(std::span<const double> shares) {
  double mean = 0;
  double squares = 0;
  for (std::size_t i = 0; i < shares.size(); ++i) {
    mean += shares[i] * static_cast<double>(i);
    squares += shares[i] * static_cast<double>(i * i);
  }
  return squares - mean * mean;
}

// A smooth delay must spend time crossing the gaps between peaks, so this moves probability from the peaks on
// both sides into each gap. It keeps the mean, and lowers the variance by at most 4%.
void fill_dips(std::vector<double>& shares) {
  constexpr double least_share_of_peak = 1.0 / 64;
  constexpr double most_variance_lost = 0.04;
  std::vector<double> moved(shares.size());
  double variance_lost = 0;
  for (auto bin = shares.begin() + 1; bin + 1 != shares.end(); ++bin) {
    const auto left = std::max_element(shares.begin(), bin);
    const auto right = std::max_element(bin + 1, shares.end());
    const double lack = std::max(least_share_of_peak * std::min(*left, *right) - *bin, 0.0);
    const auto to_left = static_cast<double>(bin - left);
    const auto to_right = static_cast<double>(right - bin);
    moved.begin()[bin - shares.begin()] += lack;
    moved.begin()[left - shares.begin()] -= lack * to_right / (to_left + to_right);
    moved.begin()[right - shares.begin()] -= lack * to_left / (to_left + to_right);
    variance_lost += lack * to_left * to_right;
  }
  if (variance_lost == 0) return;
  double scale = std::min(1.0, most_variance_lost * variance_of(shares) / variance_lost);
  for (std::size_t i = 0; i < shares.size(); ++i) {
    if (moved[i] < 0) scale = std::min(scale, shares[i] / 2 / -moved[i]);
  }
  for (std::size_t i = 0; i < shares.size(); ++i) shares[i] += scale * moved[i];
}

}  // namespace

DriftProfile DriftProfile::of(std::span<const std::int16_t> table) {
  const double low = std::ranges::min(table);
  const double high = std::ranges::max(table);
  if (low == high) return {{{low, high}}};
  const double width = (high - low) / (bin_count - 1);
  std::vector<double> densities = shares_by_bin(table, low, width);
  fill_dips(densities);
  DriftProfile profile;
  for (std::size_t i = 0; i < bin_count; ++i) {
    const double centre = low + static_cast<double>(i) * width;
    profile.bins.push_back({std::max(centre - width / 2, low), std::min(centre + width / 2, high)});
    densities[i] /= profile.bins[i].high - profile.bins[i].low;
  }
  profile.mode = static_cast<std::size_t>(std::ranges::max_element(densities) - densities.begin());
  const auto reach_from = [&](std::size_t inner, std::size_t outer) {
    const double density = densities[outer] / densities[profile.mode];
    Bin& bin = profile.bins[outer];
    bin.reach = std::min(profile.bins[inner].reach, density);
    bin.dwell = density / bin.reach;
  };
  for (std::size_t i = profile.mode; i + 1 < bin_count; ++i) reach_from(i, i + 1);
  for (std::size_t i = profile.mode; i > 0; --i) reach_from(i, i - 1);
  return profile;
}

std::size_t DriftProfile::bin_at(double value) const noexcept {
  const auto found = std::ranges::lower_bound(bins, value, {}, &Bin::high);
  return std::min(static_cast<std::size_t>(found - bins.begin()), bins.size() - 1);
}

}  // namespace linksmith::inline pattern
