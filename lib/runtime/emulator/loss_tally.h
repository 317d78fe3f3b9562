// Accumulates a port's drop counters into totals that never decrease. A driver's counters may wrap at 32
// bits, restart when the device is reset, or read as 0 once the device is gone.
#pragma once

#include <cstdint>

#include "model/result/run_result.h"

namespace linksmith::inline emulator {

class LossTally {
 public:
  LossTally() = default;
  // Losses up to the reading `first` are excluded.
  explicit LossTally(const PortLosses& first) noexcept : last_(first) {}

  // If a counter has wrapped, the drops between the previous reading and the wrap go uncounted.
  void note(const PortLosses& reading) noexcept {
    for (const auto counter : {&PortLosses::missed, &PortLosses::rx_errors, &PortLosses::tx_errors,
                               &PortLosses::no_buffer, &PortLosses::full_rings}) {
      const std::uint64_t count = reading.*counter;
      // A failed read gives 0, and the next read may continue from the old value.
      if (count == 0) continue;
      total_.*counter += count < last_.*counter ? count : count - last_.*counter;
      last_.*counter = count;
    }
  }

  const PortLosses& total() const noexcept { return total_; }

 private:
  PortLosses last_;
  PortLosses total_;
};

}  // namespace linksmith::inline emulator
