#include "io/probe/pauses.h"

#include <algorithm>

namespace linksmith::inline probe {
namespace {

constexpr std::size_t most_pauses = 1U << 18U;

// Sorts the pauses, extends each by the time that the thread needs to catch up, and merges overlaps.
std::vector<Pause> with_recovery(std::vector<Pause> pauses) {
  std::ranges::sort(pauses, {}, &Pause::from);
  std::vector<Pause> merged;
  for (const Pause& pause : pauses) {
    const Time recovered = pause.to + (pause.to - pause.from) / 8 + PauseLog::usual_least;
    if (merged.empty() || pause.from > merged.back().to) merged.push_back({pause.from, recovered});
    merged.back().to = std::max(merged.back().to, recovered);
  }
  return merged;
}

}  // namespace

PauseLog::PauseLog(Duration least) : least_(least) { pauses_.reserve(most_pauses); }

void PauseLog::turn(Time now) noexcept {
  if (now - last_turn_ > least_) {
    // A full log extends its last pause, so it marks too many arrivals as unreliable and never too few.
    if (pauses_.size() < most_pauses) pauses_.push_back({last_turn_, now});
    pauses_.back().to = now;
  }
  last_turn_ = now;
}

void mark_pauses(std::vector<Pause> pauses, std::span<StreamResult> results) {
  const std::vector<Pause> extended_pauses = with_recovery(std::move(pauses));
  const auto first_ending_after = [&](Time time) {
    return std::ranges::lower_bound(extended_pauses, time, {}, &Pause::to);
  };
  for (StreamResult& result : results) {
    if (result.times.size() > 1 && result.times.back().sent > result.times.front().sent) {
      const Pause sending{result.times.front().sent, result.times.back().sent};
      Duration paused{};
      for (auto pause = first_ending_after(sending.from);
           pause != extended_pauses.end() && pause->from < sending.to; ++pause) {
        paused += std::min(pause->to, sending.to) - std::max(pause->from, sending.from);
      }
      result.paused = std::max(result.paused, to_seconds(paused) / to_seconds(sending.to - sending.from));
    }
    for (ProbeTimes& times : result.times) {
      const auto pause = first_ending_after(times.received);
      times.in_pause = pause != extended_pauses.end() && pause->from <= times.received;
    }
  }
}

}  // namespace linksmith::inline probe
