#include "io/traffic/trial.h"

#include <algorithm>
#include <functional>

namespace linksmith::inline traffic {
namespace {

template <class Figure>
auto range_over(const std::vector<DirectionOutcome>& directions, Figure figure) noexcept {
  return std::ranges::minmax(
      {std::invoke(figure, directions.front()), std::invoke(figure, directions.back())});
}

}  // namespace

double DirectionOutcome::forwarding_rate() const noexcept {
  return std::min(arrivals.frames_a_second().value_or(delivered_rate()), delivered_rate());
}

std::uint64_t DirectionOutcome::catch_up_frames() const noexcept {
  const double lag = to_seconds(behind);
  const bool matters = lag > std::max(0.001, trial_tolerance * to_seconds(sending_time));
  return matters ? static_cast<std::uint64_t>(lag * offered_rate()) : 0;
}

double DirectionOutcome::share(std::uint64_t frames) const noexcept {
  return frames == 0 ? 0 : static_cast<double>(frames) / static_cast<double>(sent + refused);
}

double TrialOutcome::offered_rate() const noexcept {
  return range_over(directions, &DirectionOutcome::offered_rate).min;
}

double TrialOutcome::delivered_rate() const noexcept {
  return range_over(directions, &DirectionOutcome::delivered_rate).min;
}

double TrialOutcome::forwarding_rate() const noexcept {
  return range_over(directions, &DirectionOutcome::forwarding_rate).min;
}

double TrialOutcome::loss_ratio() const noexcept {
  return range_over(directions,
                    [](const DirectionOutcome& way) { return way.share(way.lost() + way.refused); })
      .max;
}

double TrialOutcome::refused_ratio() const noexcept {
  return range_over(directions, [](const DirectionOutcome& way) { return way.share(way.refused); }).max;
}

double TrialOutcome::device_loss_ratio() const noexcept {
  const auto ratio = [](const DirectionOutcome& way) {
    return way.share(way.lost() - way.lost_at_tester() + way.refused);
  };
  return range_over(directions, ratio).max;
}

double TrialOutcome::blamed_loss_ratio() const noexcept {
  const auto ratio = [](const DirectionOutcome& way) {
    const std::uint64_t lost = way.lost() - way.lost_at_tester() + way.refused;
    return way.share(lost - std::min(lost, way.catch_up_frames()));
  };
  return range_over(directions, ratio).max;
}

bool TrialOutcome::fell_short() const noexcept {
  return std::ranges::any_of(directions, [](const DirectionOutcome& way) {
    return !way.finished || way.share(way.refused) > trial_tolerance;
  });
}

bool TrialOutcome::tester_overloaded() const noexcept {
  return std::ranges::any_of(directions, [](const DirectionOutcome& way) {
    return !way.finished || way.share(way.lost_at_tester()) > trial_tolerance;
  });
}

Duration TrialOutcome::behind() const noexcept {
  return std::max(directions.front().behind, directions.back().behind);
}

bool TrialOutcome::pushed_back() const noexcept {
  return std::ranges::any_of(directions, &DirectionOutcome::pushed_back);
}

}  // namespace linksmith::inline traffic
