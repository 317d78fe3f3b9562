#include "tools/bench/allowance.h"

#include <algorithm>

#include <fmt/format.h>
#include "core/units.h"

namespace linksmith::bench {

void Allowance::renew(std::size_t configurations) {
  limit_ = std::min(for_a_configuration, for_a_sweep / configurations);
  spent_ = 0;
}

void Allowance::spend(std::uint64_t bytes, const YamlEntry& entry) {
  spent_ += bytes;
  if (spent_ <= limit_) return;
  const bool by_sweep = limit_ < for_a_configuration;
  entry.refuse(
      fmt::format("with its sketches, inputs, agents and tasks filled in, {}",
                  by_sweep ? fmt::format("this configuration has over its share of {}; sweep fewer values",
                                         rounded_bytes(for_a_sweep))
                           : "the outline comes to over " + rounded_bytes(limit_)));
}

}  // namespace linksmith::bench
