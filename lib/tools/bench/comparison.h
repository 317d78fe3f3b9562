// Compares two profiles, and reports the metrics that differ by more than both their noise and a threshold.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/error.h"
#include "tools/bench/aggregate.h"

namespace linksmith::bench {

enum class ChangeVerdict : std::uint8_t { same, better, worse, changed, noisy, limited, unrepeated, missing };
inline constexpr auto change_verdict_names = std::to_array<std::string_view>(
    {"same", "better", "worse", "changed", "noisy", "limited", "unrepeated", "missing"});

struct Difference {
  Aggregate before;
  std::optional<Aggregate> after;
  ChangeVerdict verdict = ChangeVerdict::missing;
  std::optional<double> noise{};  // the largest difference of the means that chance explains

  // The change as a fraction of the first mean. Empty if that mean is 0 or the second is missing.
  std::optional<double> change() const;
};

struct Comparison {
  std::array<std::string, 2> names;
  double threshold;
  std::vector<Difference> differences{};
  std::vector<std::string> notes{};  // other differences, such as inputs and versions
  bool fails_more = false;           // the second profile has more failed trials
  std::vector<InputDigest> sources{};

  std::size_t count(ChangeVerdict verdict) const;
  // The exit status: 1 for a regression, and 3 if a regression cannot be ruled out.
  ExitStatus status() const;
};

// Throws an InputError if the two profiles have no metric in common.
Comparison compare(const Results& before, const Results& after, std::array<std::string, 2> names,
                   double threshold);

}  // namespace linksmith::bench
