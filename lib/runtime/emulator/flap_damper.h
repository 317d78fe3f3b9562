// Rate-limits carrier messages, so that a flapping port cannot fill the log of a run that lasts for months.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/quantities.h"

namespace linksmith::inline emulator {

// Passes up to ten lines a minute. Beyond that it passes only the latest line, once a minute, until a whole
// minute goes by without one.
class FlapDamper {
 public:
  // Adds the line to `news`, or holds it back.
  void tell(std::string line, Time now, std::vector<std::string>& news);
  // Call it often. Adds the latest suppressed line to `news` when the minute is over.
  void tick(Time now, std::vector<std::string>& news);

 private:
  Time period_end_{};
  unsigned allowance_ = 0;
  std::uint64_t held_ = 0;
  std::string latest_;
};

}  // namespace linksmith::inline emulator
