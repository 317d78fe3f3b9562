#include "tools/verify/stream_schedule.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace linksmith::verify {

std::vector<StreamPlan> schedule_streams(std::span<const StreamRequest> requests, double load) {
  const auto seconds_of = [&](std::size_t i) { return requests[i].plan.interval * requests[i].plan.count; };
  std::vector<std::size_t> order(requests.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, seconds_of);
  std::vector<StreamPlan> plans(requests.size());
  std::multimap<double, double> running;  // each stream's end time -> its frames per second
  std::map<std::uint32_t, double> free_from;
  double now = 0;
  double used = 0;
  for (const std::size_t i : order) {
    StreamPlan& plan = plans[i] = requests[i].plan;
    const double pace = requests[i].frames / plan.interval;
    for (; !running.empty() && used + pace > load; running.erase(running.begin())) {
      now = std::max(now, running.begin()->first);
      used -= running.begin()->second;
    }
    double start =
        now + to_seconds(plan.start) + std::clamp(used / load, 0.0, 1.0) * std::min(plan.interval, 1e-3);
    for (const LegReservation& reservation : requests[i].reservations)
      start = std::max(start, free_from[reservation.leg] - reservation.from);
    for (const LegReservation& reservation : requests[i].reservations)
      free_from[reservation.leg] = start + reservation.from + reservation.seconds;
    plan.start = from_seconds(start);
    running.emplace(start + seconds_of(i) * std::max(pace / load, 1.0), pace);
    used += pace;
  }
  return plans;
}

}  // namespace linksmith::verify
