#include <fmt/core.h>

#include "base/machine.h"
#include "bench.h"
#include "bench/aggregate.h"
#include "bench/summary.h"

namespace linksmith {

void BenchProgress::tick() {
  constexpr int width = 24;
  const std::optional<bench::Progress> progress = player_.progress();
  if (!progress || machine_time() < next_tick_) return;
  next_tick_ = machine_time() + std::chrono::milliseconds(200);
  const bench::PlannedTrial& trial = *progress->trial;
  (line_ ? *line_ : line_.emplace())
      .show(fmt::format(
          "[{:<{}}] {:3.0f}% | {} | trial {} of {}: {}",
          std::string(static_cast<std::size_t>(progress->share * width), '#'), width, 100 * progress->share,
          progress->left ? bench::rough_time(*progress->left) + " left" : "time unknown", trial.number,
          progress->count, bench::case_text(trial.task->name, trial.configuration->swept)));
}

void BenchProgress::say(std::string_view message) {
  line_.reset();
  tell(message);
}

void BenchProgress::ended(const bench::TrialRecord& record) {
  say(fmt::format(
      "trial {} of {} ({}) {}", record.number, player_.size(), bench::case_text(record.task, record.inputs),
      record.failure.empty() ? fmt::format("took {:.1f} s", record.seconds) : "failed: " + record.failure));
}

}  // namespace linksmith
