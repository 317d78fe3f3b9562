#include "tools/verify/timetable.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace linksmith::verify {

std::vector<StreamPlan> timetable(std::span<const Booking> bookings, double load) {
  const auto seconds_of = [&](std::size_t i) { return bookings[i].plan.interval * bookings[i].plan.count; };
  std::vector<std::size_t> order(bookings.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, seconds_of);
  std::vector<StreamPlan> plans(bookings.size());
  std::multimap<double, double> running;  // each stream's end time -> its frames per second
  std::map<std::uint32_t, double> free_from;
  double now = 0;
  double used = 0;
  for (const std::size_t i : order) {
    StreamPlan& plan = plans[i] = bookings[i].plan;
    const double pace = bookings[i].frames / plan.interval;
    for (; !running.empty() && used + pace > load; running.erase(running.begin())) {
      now = std::max(now, running.begin()->first);
      used -= running.begin()->second;
    }
    double start =
        now + to_seconds(plan.start) + std::clamp(used / load, 0.0, 1.0) * std::min(plan.interval, 1e-3);
    for (const Claim& claim : bookings[i].claims) start = std::max(start, free_from[claim.leg] - claim.from);
    for (const Claim& claim : bookings[i].claims) free_from[claim.leg] = start + claim.from + claim.seconds;
    plan.start = from_seconds(start);
    running.emplace(start + seconds_of(i) * std::max(pace / load, 1.0), pace);
    used += pace;
  }
  return plans;
}

}  // namespace linksmith::verify
