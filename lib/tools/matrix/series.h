// A time series whose bins double in width as it grows, so that its size stays bounded.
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

  // `offset` is the time since the series began, and must not be negative.
  void add(Duration offset, double value);
  bool empty() const noexcept { return bins_.empty(); }

  // Returns a point at the centre of each non-empty bin, with `shift` added to its time.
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
  std::vector<Bin> bins_;  // sorted by index
};

}  // namespace linksmith::matrix
