// How a delay that varies smoothly must move in order to have a given distribution.
//
// The range is cut into bins. The delay sweeps from the commonest bin up, down and back again, and turns
// where the distribution's density falls below a level that is new for each sweep. So the time that it spends
// in a bin follows the density, while its speed stays bounded (as in slice sampling).
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace linksmith::inline pattern {

struct DriftProfile {
  struct Bin {
    double low;  // in the table's unit
    double high;
    double reach = 1;  // the share of the sweeps that come this far
    double dwell = 1;  // above 1 beyond a dip in the density, to make up for the sweeps that turn at the dip
  };

  // `table` has equally likely values, and is not empty.
  static DriftProfile of(std::span<const std::int16_t> table);

  // The one that holds `value`, or else the nearest.
  std::size_t bin_at(double value) const noexcept;

  std::vector<Bin> bins;  // in rising order
  std::size_t mode = 0;
};

}  // namespace linksmith::inline pattern
