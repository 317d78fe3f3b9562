// Adds up a port's losses from readings of its counters. A driver's may have 32 bits, start again when the
// device is reset, or read as 0 once the device is gone; the sum only rises.
#pragma once

#include <cstdint>

#include "model/result/run_result.h"

namespace linksmith::inline emulator {

class LossTally {
 public:
  LossTally() = default;
  // What the port has lost before this reading is left out.
  explicit LossTally(const PortLosses& first) noexcept : last_(first) {}

  // Where a counter has wrapped, what it counted between the last reading and the wrap is not known.
  void note(const PortLosses& reading) noexcept {
    for (const auto counter :
         {&PortLosses::missed, &PortLosses::rx_errors, &PortLosses::tx_errors, &PortLosses::no_buffer}) {
      const std::uint64_t count = reading.*counter;
      // A reading that has failed gives 0, and the next may go on from the one before.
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
