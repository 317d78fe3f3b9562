// Keeps a port whose carrier flaps from filling the log of a run that goes on for months.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/quantities.h"

namespace linksmith::inline emulator {

// It passes ten lines in a minute. Past that it gives only the latest, once a minute, until a whole minute
// has had none.
class FlapDamper {
 public:
  // Adds the line to `news`, or holds it back.
  void tell(std::string line, Time now, std::vector<std::string>& news);
  // Call it often. Adds what was held back, when that is due.
  void tick(Time now, std::vector<std::string>& news);

 private:
  Time period_end_{};
  unsigned allowance_ = 0;
  std::uint64_t held_ = 0;
  std::string latest_;
};

}  // namespace linksmith::inline emulator
