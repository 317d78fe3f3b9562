#include "tools/bench/trial_scheduler.h"

#include <fmt/format.h>

#include <thread>

#include "core/machine.h"
#include "core/stop_signal.h"

namespace linksmith::bench {
namespace {

void wait_while(const std::function<bool()>& early, const std::function<void()>& tick) {
  for (; early() && stop_signal() == 0; std::this_thread::sleep_for(std::chrono::milliseconds(20))) tick();
}

[[noreturn]] void refuse_plan(const std::string& limit) {
  throw InputError("the sweep and the repeats come to over " + limit);
}

}  // namespace

std::vector<PlannedTrial> plan_trials(const Outline& outline) {
  constexpr std::size_t most_trials = 100'000;
  constexpr std::size_t most_tool_runs = 1'000'000;
  std::size_t tool_runs = 0;
  Duration time = -outline.interval;
  std::vector<PlannedTrial> plan;
  for (std::uint32_t repeat = 1; repeat <= outline.repeats; ++repeat) {
    for (const Configuration& configuration : outline.configurations) {
      for (const Task& task : configuration.tasks) {
        plan.push_back({static_cast<std::uint32_t>(plan.size() + 1), repeat, &configuration, &task});
        tool_runs += task.tools.size();
        time += outline.interval + task.expected();
        if (plan.size() > most_trials) refuse_plan(fmt::format("{} trials", most_trials));
        if (tool_runs > most_tool_runs) refuse_plan(fmt::format("{} runs of tools", most_tool_runs));
        if (time >= longest_benchmark) refuse_plan("ten years");
      }
    }
  }
  return plan;
}

void TrialScheduler::run_trials(TrialExecutor& executor, Profile& profile, const std::function<void()>& tick,
                                const std::function<void(const TrialRecord&)>& ended) {
  const std::set<std::uint32_t> finished = profile.finished_trials();
  for (const PlannedTrial& trial : plan_) {
    if (finished.contains(trial.number)) continue;
    to_do_.push_back(&trial);
    expected_of_rest_ += trial.task->expected();
  }
  if (to_do_.empty()) return;
  // A resumed run does not wait for the start time again.
  wait_while([&] { return finished.empty() && outline_.start > std::chrono::system_clock::now(); }, tick);
  if (stop_signal() != 0) return;
  began_ = machine_time();
  executor.begin();
  for (Time due{}; next_ < to_do_.size(); ++next_, due = machine_time() + outline_.interval) {
    wait_while([&] { return machine_time() < due; }, tick);
    const auto& [number, repeat, configuration, task] = *to_do_[next_];
    TrialRecord record{number, task->name, configuration->swept, repeat, timestamp()};
    trial_began_ = machine_time();
    try {
      throw_if_stopped();
      executor.execute(*configuration, *task, record);
    } catch (const RunError& error) {
      record.failure = error.what();
    }
    // Ctrl-C may have killed the tools too, so such a failure is not recorded.
    if (stop_signal() != 0 && !record.failure.empty()) return;
    const Duration taken = machine_time() - std::exchange(trial_began_, never);
    record.seconds = to_seconds(taken);
    profile.add(record, executor.take_facts());
    expected_of_rest_ -= task->expected();
    if (record.failure.empty()) note_time(*task, taken);
    ended(record);
  }
}

void TrialScheduler::note_time(const Task& task, Duration taken) {
  ++timed_;
  taken_ += taken;
  expected_of_taken_ += task.expected();
}

std::optional<Progress> TrialScheduler::progress() const {
  if (began_ == never || next_ == to_do_.size()) return std::nullopt;
  const Time now = machine_time();
  const Task& task = *to_do_[next_]->task;
  const auto rest = static_cast<std::int64_t>(to_do_.size() - next_);
  // The estimates omit the steps' time and searches that end early, so correct them by the mean error so far.
  const Duration surplus =
      timed_ == 0 ? Duration::zero() : (taken_ - expected_of_taken_) / static_cast<std::int64_t>(timed_);
  const Duration spent =
      trial_began_ == never ? Duration::zero() : std::min(now - trial_began_, task.expected() + surplus);
  const Duration left =
      std::max(Duration::zero(), expected_of_rest_ + rest * surplus + (rest - 1) * outline_.interval - spent);
  Progress progress{to_do_[next_], plan_.size(), 0, left};
  const double share = to_seconds(now - began_) / to_seconds(now - began_ + left + Duration(1));
  if (timed_ == 0 && task.has_unknown_time()) progress.left.reset();
  progress.share = 1 - (progress.left ? 1 - share : 1) * static_cast<double>(to_do_.size()) /
                           static_cast<double>(plan_.size());
  return progress;
}

}  // namespace linksmith::bench
