// Says which figures of two profiles differ by more than their noise and a threshold.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/error.h"
#include "tools/bench/aggregate.h"

namespace linksmith::bench {

enum class Finding : std::uint8_t { same, better, worse, changed, noisy, limited, unrepeated, missing };
inline constexpr auto finding_names = std::to_array<std::string_view>(
    {"same", "better", "worse", "changed", "noisy", "limited", "unrepeated", "missing"});

struct Difference {
  Aggregate before;
  std::optional<Aggregate> after;
  Finding finding = Finding::missing;
  std::optional<double> noise{};  // the largest difference of the means that chance explains

  // As a share of the first mean; nothing if that is 0.
  std::optional<double> change() const;
};

struct Comparison {
  std::array<std::string, 2> names;
  double threshold;
  std::vector<Difference> differences{};
  std::vector<std::string> notes{};  // of what else differs
  bool fails_more = false;           // the second has more trials that failed
  std::vector<InputDigest> sources{};

  std::size_t count(Finding finding) const;
  // 1 for a regression, and 3 if it cannot rule one out.
  ExitStatus status() const;
};

// Throws an InputError if they have no figure in common.
Comparison compare(const Results& before, const Results& after, std::array<std::string, 2> names,
                   double threshold);

}  // namespace linksmith::bench
