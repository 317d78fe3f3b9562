#include "runtime/emulator/worker_set.h"

#include <algorithm>

#include "core/machine.h"

namespace linksmith::inline emulator {

void WorkerSet::run_on(std::uint32_t number, const ControlCalls::ControlCall& call) {
  threads_ ? workers_[number]->control_calls().run(call) : call(machine_time());
}

void WorkerSet::visit(std::span<const std::uint32_t> directions, const Visit& visit, std::size_t at_a_time) {
  std::vector<std::vector<std::uint32_t>> by_worker(size());
  for (const std::uint32_t direction : directions) by_worker[worker_of_[direction]].push_back(direction);
  for (std::uint32_t number = 0; number < size(); ++number) {
    for (std::span<const std::uint32_t> rest = by_worker[number]; !rest.empty();) {
      const auto some = rest.first(std::min(at_a_time, rest.size()));
      run_on(number, [&](Time now) {
        for (const std::uint32_t direction : some) visit(*workers_[number], direction, now);
      });
      rest = rest.subspan(some.size());
    }
  }
}

Time WorkerSet::begin() {
  Time origin = never;
  for (std::uint32_t number = 0; number < size(); ++number)
    run_on(number, [&](Time now) { workers_[number]->begin(origin = std::min(origin, now)); });
  return origin;
}

void WorkerSet::report(RunResult& result) const {
  for (const auto& worker : workers_) worker->report(result);
  std::ranges::sort(result.directions, {}, &DirectionResult::index);
}

}  // namespace linksmith::inline emulator
