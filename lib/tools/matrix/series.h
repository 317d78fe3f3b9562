// Values over time, in bins that widen as the time grows, so that a series of any length stays small.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/quantities.h"
#include "tools/matrix/outcome.h"

namespace linksmith::matrix {

class Series {
 public:
  static constexpr std::int64_t most_bins = 160;

  enum class Summary : std::uint8_t { mean, most, count, sum_a_second };

  // `offset` is not negative.
  void add(Duration offset, double value);
  bool empty() const noexcept { return bins_.empty(); }

  // A point in the middle of each bin that has values, `shift` later.
  Curve curve(std::string kind, std::string name, Summary summary, Duration shift) const;

 private:
  struct Bin {
    std::int64_t index;
    std::uint64_t count;
    double sum;
    double most;

    void take(const Bin& other) noexcept;
  };

  void widen();

  Duration width_ = std::chrono::milliseconds(1);
  std::vector<Bin> bins_;  // in order
};

}  // namespace linksmith::matrix
