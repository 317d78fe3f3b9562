// The test of one quantity on one path, over as many streams as it takes.
//
// A busy machine can spoil a measurement, but does not spoil two in the same way. So a trial fails only when
// two attempts agree on a wrong value, and says "inconclusive" when it runs out of attempts.
#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "core/immovable.h"
#include "tools/verify/subject.h"

namespace linksmith::verify {

class Trial : Immovable {
 public:
  virtual ~Trial() = default;

  // The check, if it takes no probes: because it cannot be made, or because earlier ones have shown enough.
  virtual std::optional<Check> foregone() { return std::nullopt; }
  // Whether each stream must take the positions from 1 on.
  virtual bool rewinds() const { return false; }
  virtual StreamPlan plan() = 0;
  // The subject has absorbed the result. All trials of a measurement observe before any judges.
  virtual void observe(const StreamResult& /*result*/) {}
  // An inconclusive check asks for another attempt, if one is possible.
  virtual Check judge(const StreamResult& result) = 0;
  virtual bool can_repeat() const { return true; }
  // The last word, when the attempts have run out.
  virtual Check give_up(Check last) const { return last; }
};

// In the order in which they must run: each relies on what the earlier ones learnt of the subject. One is
// null where the subject has nothing of the kind.
std::unique_ptr<Trial> pattern_trial(Subject& subject);
std::unique_ptr<Trial> connectivity_trial(Subject& subject);
std::unique_ptr<Trial> bandwidth_trial(Subject& subject);
std::unique_ptr<Trial> latency_trial(Subject& subject);
std::unique_ptr<Trial> jitter_trial(Subject& subject);
std::unique_ptr<Trial> loss_trial(Subject& subject);
std::unique_ptr<Trial> queue_trial(Subject& subject);
std::unique_ptr<Trial> early_drop_trial(Subject& subject);

// For a check that is skipped because `what` would take so many seconds.
std::string needs_budget(std::string_view what, double seconds);

inline constexpr const char* probes_are_exempt = "the link's exempt filter spares probes";
inline constexpr const char* no_probe_spared = "the patterns let no probe through";
inline constexpr const char* tester_overran = "the tester's own port lost probes; the machine is busy";
inline constexpr const char* no_agreement = "no two measurements agreed; the machine may be busy";
inline constexpr const char* no_connectivity = "connectivity was not shown";

}  // namespace linksmith::verify
