// A trial tests one quantity on one path, with as many streams as it needs.
//
// A busy machine can invalidate a measurement, but does not invalidate two in the same way. So a trial fails
// only when two attempts agree on a wrong value, and is inconclusive when it runs out of attempts.
#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "core/immovable.h"
#include "tools/verify/test_path.h"

namespace linksmith::verify {

class Trial : Immovable {
 public:
  virtual ~Trial() = default;

  // Returns the check if it needs no probes: it cannot be made, or earlier probes have already decided it.
  virtual std::optional<Check> check_without_probes() { return std::nullopt; }
  // Whether the network must be rewound before each stream, so that pattern positions start at 1.
  virtual bool rewinds() const { return false; }
  virtual StreamPlan plan() = 0;
  // Called after TestPath::absorb(). All trials of a measurement observe before any of them judges.
  virtual void observe(const StreamResult& /*result*/) {}
  // Returning an inconclusive check requests another attempt, if one is possible.
  virtual Check judge(const StreamResult& result) = 0;
  virtual bool can_repeat() const { return true; }
  // Returns the final check when no attempts are left.
  virtual Check give_up(Check last) const { return last; }
};

// Listed in the order in which they must run: each relies on what earlier trials measured on the path. A
// function returns null if its trial does not apply to the path.
std::unique_ptr<Trial> pattern_trial(TestPath& test_path);
std::unique_ptr<Trial> connectivity_trial(TestPath& test_path);
std::unique_ptr<Trial> bandwidth_trial(TestPath& test_path);
std::unique_ptr<Trial> latency_trial(TestPath& test_path);
std::unique_ptr<Trial> jitter_trial(TestPath& test_path);
std::unique_ptr<Trial> loss_trial(TestPath& test_path);
std::unique_ptr<Trial> queue_trial(TestPath& test_path);
std::unique_ptr<Trial> early_drop_trial(TestPath& test_path);

// The reason text for a check that is skipped because `what` would take `seconds`, which is over the budget.
std::string needs_budget(std::string_view what, double seconds);

inline constexpr const char* probes_are_exempt = "the link's exempt filter spares probes";
inline constexpr const char* no_probe_spared = "the patterns let no probe through";
inline constexpr const char* tester_overran = "the tester's own port lost probes; the machine is busy";
inline constexpr const char* no_agreement = "no two measurements agreed; the machine may be busy";
inline constexpr const char* no_connectivity = "connectivity was not shown";

}  // namespace linksmith::verify
