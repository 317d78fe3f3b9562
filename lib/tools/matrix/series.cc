#include "tools/matrix/series.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace linksmith::matrix {

void Series::Bin::take(const Bin& other) noexcept {
  count += other.count;
  sum += other.sum;
  most = std::max(most, other.most);
}

void Series::widen() {
  width_ *= 2;
  std::size_t kept = 0;
  for (Bin bin : bins_) {
    bin.index /= 2;
    kept != 0 && bins_[kept - 1].index == bin.index ? bins_[kept - 1].take(bin) : void(bins_[kept++] = bin);
  }
  bins_.resize(kept);
}

void Series::add(Duration offset, double value) {
  while (offset / width_ >= most_bins) widen();
  const Bin bin{offset / width_, 1, value, value};
  if (!bins_.empty() && bins_.back().index == bin.index) return bins_.back().take(bin);
  const auto place = std::ranges::lower_bound(bins_, bin.index, {}, &Bin::index);
  place != bins_.end() && place->index == bin.index ? place->take(bin) : void(bins_.insert(place, bin));
}

Curve Series::curve(std::string kind, std::string name, Summary summary, Duration shift) const {
  // Widen sparse bins: with three frames in one bin and four in the next, a steady rate would seem to swing.
  Series shown = *this;
  std::uint64_t values = 0;
  for (const Bin& bin : bins_) values += bin.count;
  while (summary == Summary::sum_a_second && shown.bins_.size() > 40 && values < 20 * shown.bins_.size())
    shown.widen();
  const Duration width = shown.width_;
  Curve curve{std::move(kind), std::move(name), to_seconds(width)};
  for (const Bin& bin : shown.bins_) {
    const auto count = static_cast<double>(bin.count);
    const std::array summaries{bin.sum / count, bin.most, count, bin.sum / curve.step};
    if (const double value = summaries[static_cast<std::size_t>(summary)]; std::isfinite(value))
      curve.points.push_back({to_seconds(shift + bin.index * width + width / 2), value});
  }
  return curve;
}

}  // namespace linksmith::matrix
