// Limits how far an outline may expand. A few lines can grow exponentially: sketches use sketches, an input
// may contain another input twice, and everything is repeated for each agent, task and configuration.
#pragma once

#include <cstdint>

#include "core/quantities.h"
#include "core/yaml/yaml_file.h"

namespace linksmith::bench {

// Costs are in bytes: the length of each text, plus a fixed charge per object for its memory and CPU time.
class Allowance {
 public:
  static constexpr std::uint64_t for_a_configuration = 64 * mebibyte;
  static constexpr std::uint64_t for_a_sweep = 512 * mebibyte;

  static constexpr std::uint64_t a_value = 100;
  static constexpr std::uint64_t a_part = 512;  // per step, tool, task or sketch

  // Resets the budget for the next configuration. `configurations` is the number in the whole sweep.
  void renew(std::size_t configurations);
  // Throws an InputError with the entry's location when the budget is exceeded.
  void spend(std::uint64_t bytes, const YamlEntry& entry);
  std::uint64_t spent() const noexcept { return spent_; }

 private:
  std::uint64_t limit_ = for_a_configuration;
  std::uint64_t spent_ = 0;
};

}  // namespace linksmith::bench
