// The trial scheduler runs an outline's trials in order and on schedule, and stores each one as it ends.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/immovable.h"
#include "tools/bench/outline.h"
#include "tools/bench/profile.h"

namespace linksmith::bench {

// Executes trials. The manager implements this for outline files, and the tester alone for quick use.
class TrialExecutor : Immovable {
 public:
  virtual ~TrialExecutor() = default;

  // Called once, before the first trial. An exception ends the run.
  virtual void begin() = 0;
  // Runs one trial and adds its evaluations to `record`. A RunError is recorded as the trial's failure.
  virtual void execute(const Configuration& configuration, const Task& task, TrialRecord& record) = 0;
  // Returns the facts about machines and software that were learned since the last call.
  virtual std::vector<Fact> take_facts() = 0;
};

struct PlannedTrial {
  std::uint32_t number;
  std::uint32_t repeat;
  const Configuration* configuration;
  const Task* task;
};

// Lists all trials. Every configuration runs once before any is repeated, so that drift in the machine's
// performance affects all equally. Throws an InputError if there are too many trials or they take too long.
std::vector<PlannedTrial> plan_trials(const Outline& outline);

struct Progress {
  const PlannedTrial* trial;  // the running trial, or else the next one
  std::size_t count;
  double share;
  std::optional<Duration> left;
};

class TrialScheduler : Immovable {
 public:
  explicit TrialScheduler(const Outline& outline) : outline_(outline), plan_(plan_trials(outline)) {}

  // Skips the trials that the profile already has. Calls `tick` while waiting, and `ended` after each trial.
  // A stop signal ends the run early, and the interrupted trial is not stored.
  void run_trials(TrialExecutor& executor, Profile& profile, const std::function<void()>& tick,
                  const std::function<void(const TrialRecord&)>& ended);

  std::size_t size() const noexcept { return plan_.size(); }
  // Empty unless a run is in progress.
  std::optional<Progress> progress() const;

 private:
  void note_time(const Task& task, Duration taken);

  const Outline& outline_;
  std::vector<PlannedTrial> plan_;
  std::vector<const PlannedTrial*> to_do_;
  std::size_t next_ = 0;
  Time began_ = never;
  Time trial_began_ = never;
  // For estimating the time left: totals over the successful trials, and the estimate for the remaining ones.
  std::size_t timed_ = 0;
  Duration taken_{};
  Duration expected_of_taken_{};
  Duration expected_of_rest_{};
};

}  // namespace linksmith::bench
