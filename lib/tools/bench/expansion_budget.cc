#include "tools/bench/expansion_budget.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/units.h"

namespace linksmith::bench {

void ExpansionBudget::renew(std::size_t configurations) {
  limit_ = std::min(configuration_limit, sweep_limit / configurations);
  spent_ = 0;
}

void ExpansionBudget::spend(std::uint64_t bytes, const YamlEntry& entry) {
  spent_ += bytes;
  if (spent_ <= limit_) return;
  const bool by_sweep = limit_ < configuration_limit;
  entry.refuse(
      fmt::format("with its sketches, inputs, agents and tasks filled in, {}",
                  by_sweep ? fmt::format("this configuration has over its share of {}; sweep fewer values",
                                         rounded_bytes(sweep_limit))
                           : "the outline comes to over " + rounded_bytes(limit_)));
}

}  // namespace linksmith::bench
