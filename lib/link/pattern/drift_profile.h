// How a delay that varies smoothly must move in order to have a given distribution.
//
// The delay range is divided into bins. The delay sweeps from the modal bin up, down and back again. It turns
// where the density falls below a threshold that is chosen anew for each sweep, as in slice sampling. The
// time spent in a bin is therefore proportional to its density, while the rate of change stays bounded.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace linksmith::inline pattern {

struct DriftProfile {
  struct Bin {
    double low;  // in the table's unit
    double high;
    double reach = 1;  // the fraction of sweeps that reach this bin
    double dwell = 1;  // time multiplier; above 1 past a dip in the density, where some sweeps turn back
  };

  // `table` has equally likely values, and is not empty.
  static DriftProfile of(std::span<const std::int16_t> table);

  // The index of the bin that holds `value`, or else of the nearest bin.
  std::size_t bin_at(double value) const noexcept;

  std::vector<Bin> bins;  // in rising order
  std::size_t mode = 0;
};

}  // namespace linksmith::inline pattern
