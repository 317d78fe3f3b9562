// The test of one quantity in one direction, over as many streams as it takes.
//
// A busy machine can spoil a measurement, but does not spoil two in the same way. So a trial fails only when
// two attempts agree on a wrong value, and says "inconclusive" when it runs out of attempts.
#pragma once

#include <memory>
#include <optional>

#include "base/pinned.h"
#include "verify/subject.h"

namespace linksmith {

class Trial : Pinned {
 public:
  virtual ~Trial() = default;

  // A skipped check, if the quantity cannot be measured at all.
  virtual std::optional<Check> excuse() const { return std::nullopt; }
  virtual StreamPlan plan() = 0;
  // An inconclusive check asks for another attempt.
  virtual Check judge(const StreamResult& result) = 0;
};

// In the order in which they must run: each relies on what the earlier ones learnt of the subject.
std::unique_ptr<Trial> connectivity_trial(Subject& subject);
std::unique_ptr<Trial> bandwidth_trial(Subject& subject);
std::unique_ptr<Trial> latency_trial(Subject& subject);
std::unique_ptr<Trial> loss_trial(Subject& subject);

// Needs no probes of its own: it looks at those of the loss trial.
Check pattern_check(const Subject& subject);

}  // namespace linksmith
