// Limits how far an outline may expand. A few lines can grow exponentially: sketches use sketches, an input
// may contain another input twice, and everything is repeated for each agent, task and configuration.
#pragma once

#include <cstdint>

#include "core/quantities.h"
#include "core/yaml/yaml_file.h"

namespace linksmith::bench {

// Costs are in bytes: the length of each text, plus a fixed charge per object for its memory and CPU time.
class ExpansionBudget {
 public:
  static constexpr std::uint64_t configuration_limit = 64 * mebibyte;
  static constexpr std::uint64_t sweep_limit = 512 * mebibyte;

  static constexpr std::uint64_t value_cost = 100;
  static constexpr std::uint64_t part_cost = 512;  // per step, tool, task or sketch

  // Resets the budget for the next configuration. `configurations` is the number in the whole sweep.
  void renew(std::size_t configurations);
  // Throws an InputError with the entry's location when the budget is exceeded.
  void spend(std::uint64_t bytes, const YamlEntry& entry);
  std::uint64_t spent() const noexcept { return spent_; }

 private:
  std::uint64_t limit_ = configuration_limit;
  std::uint64_t spent_ = 0;
};

}  // namespace linksmith::bench
