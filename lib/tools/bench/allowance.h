// Bounds what an outline expands to. A few lines can multiply without end: sketches use sketches, an input
// may hold another twice, and all is repeated for each agent, task and configuration.
#pragma once

#include <cstdint>

#include "core/quantities.h"
#include "core/yaml/yaml_file.h"

namespace linksmith::bench {

// It counts bytes of text, and for each thing that is made a sum that stands for its memory and its time.
class Allowance {
 public:
  static constexpr std::uint64_t for_a_configuration = 64 * mebibyte;
  static constexpr std::uint64_t for_a_sweep = 512 * mebibyte;

  static constexpr std::uint64_t a_value = 100;
  static constexpr std::uint64_t a_part = 512;  // a step, a tool, a task or a sketch

  // For the next of so many configurations.
  void renew(std::size_t configurations);
  // Throws an InputError with the entry's place once there is nothing left.
  void spend(std::uint64_t bytes, const YamlEntry& entry);
  std::uint64_t spent() const noexcept { return spent_; }

 private:
  std::uint64_t limit_ = for_a_configuration;
  std::uint64_t spent_ = 0;
};

}  // namespace linksmith::bench
