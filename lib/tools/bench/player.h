// The player takes an outline through its trials, in order and on time, and stores each as it ends.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/immovable.h"
#include "tools/bench/outline.h"
#include "tools/bench/profile.h"

namespace linksmith::bench {

// What carries out the trials: the manager, or for quick use the tester alone.
class Performer : Immovable {
 public:
  virtual ~Performer() = default;

  // Once, before the first trial. What it throws ends the run.
  virtual void begin() = 0;
  // Adds the evaluations. A RunError becomes the trial's failure.
  virtual void perform(const Configuration& configuration, const Task& task, TrialRecord& record) = 0;
  // Of machines and software, since the last call.
  virtual std::vector<Fact> take_facts() = 0;
};

struct PlannedTrial {
  std::uint32_t number;
  std::uint32_t repeat;
  const Configuration* configuration;
  const Task* task;
};

// Every configuration has its turn before any is repeated, so that a drift of the machine touches all alike.
// Throws an InputError if there are too many, or they take too long.
std::vector<PlannedTrial> plan_trials(const Outline& outline);

struct Progress {
  const PlannedTrial* trial;  // that runs, or is next
  std::size_t count;
  double share;
  std::optional<Duration> left;
};

class Player : Immovable {
 public:
  explicit Player(const Outline& outline) : outline_(outline), plan_(plan_trials(outline)) {}

  // Leaves out the trials that the profile has. Calls `tick` while it waits, and `ended` after each trial.
  // A stop signal ends it early, without the trial that runs.
  void play(Performer& performer, Profile& profile, const std::function<void()>& tick,
            const std::function<void(const TrialRecord&)>& ended);

  std::size_t size() const noexcept { return plan_.size(); }
  // Nothing unless it plays.
  std::optional<Progress> progress() const;

 private:
  void note_time(const Task& task, Duration taken);

  const Outline& outline_;
  std::vector<PlannedTrial> plan_;
  std::vector<const PlannedTrial*> to_do_;
  std::size_t next_ = 0;
  Time began_ = never;
  Time trial_began_ = never;
  // Of the trials that have succeeded, and of those that remain.
  std::size_t timed_ = 0;
  Duration taken_{};
  Duration expected_of_taken_{};
  Duration expected_of_rest_{};
};

}  // namespace linksmith::bench
