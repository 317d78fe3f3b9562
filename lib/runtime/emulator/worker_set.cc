#include "runtime/emulator/worker_set.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <thread>

#include "core/machine.h"

namespace linksmith::inline emulator {

static_assert(most_workers <= pipeline::Watermarks::most_shards);
namespace {

// std::barrier sleeps, and a worker takes tens of microseconds to wake.
class SpinBarrier {
 public:
  explicit SpinBarrier(std::size_t threads) noexcept : threads_(threads) {}

  // Returns the time at which the last thread arrived.
  Time arrive_and_wait() noexcept {
    const std::size_t round = rounds_.load();
    if (++arrived_ % threads_ == 0) {
      time_ = machine_time();
      ++rounds_;
    }
    while (rounds_.load() == round) std::this_thread::yield();
    return time_;
  }

 private:
  std::size_t threads_;
  std::atomic<std::size_t> arrived_ = 0;
  std::atomic<std::size_t> rounds_ = 0;
  std::atomic<Time> time_{};
};

}  // namespace

WorkerSet::WorkerSet(std::vector<std::unique_ptr<Worker>> workers,
                     std::vector<std::vector<std::uint32_t>> workers_of)
    : workers_(std::move(workers)), workers_of_(std::move(workers_of)), has_shards_(workers_.size()) {
  for (const std::vector<std::uint32_t>& numbers : workers_of_) {
    for (const std::uint32_t number : numbers)
      has_shards_[number] = has_shards_[number] || numbers.size() > 1;
  }
}

std::uint32_t WorkerSet::number_of(const Worker& worker) const noexcept {
  return static_cast<std::uint32_t>(std::ranges::find(workers_, &worker, &std::unique_ptr<Worker>::get) -
                                    workers_.begin());
}

void WorkerSet::run_on(std::uint32_t number, const ControlCalls::ControlCall& call) {
  threads_ ? workers_[number]->control_calls().run(call) : call(machine_time());
}

void WorkerSet::change(const std::function<void(std::uint32_t number, Time now)>& call) {
  std::vector<std::uint32_t> together;
  for (std::uint32_t number = 0; number < size(); ++number)
    has_shards_[number] ? together.push_back(number) : run_on(number, [&](Time now) { call(number, now); });
  if (!threads_) {
    const Time now = machine_time();
    for (const std::uint32_t number : together) workers_[number]->catch_up();
    for (const std::uint32_t number : together) call(number, now);
    return;
  }
  SpinBarrier barrier(together.size());
  std::deque<ControlCalls::ControlCall> calls;
  std::deque<ControlCalls::Posted> posted;
  for (const std::uint32_t number : together) {
    calls.emplace_back([&, number](Time) {
      barrier.arrive_and_wait();
      workers_[number]->catch_up();
      call(number, barrier.arrive_and_wait());
      barrier.arrive_and_wait();
    });
  }
  for (std::size_t i = 0; i < together.size(); ++i)
    posted.emplace_back(workers_[together[i]]->control_calls(), calls[i]);
}

void WorkerSet::visit(std::span<const std::uint32_t> directions, const Visit& visit, std::size_t at_a_time) {
  std::vector<std::vector<std::uint32_t>> by_worker(size());
  for (const std::uint32_t direction : directions) {
    for (const std::uint32_t number : workers_of_[direction]) by_worker[number].push_back(direction);
  }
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
  for (const auto& worker : workers_) {
    worker->catch_up();
    worker->report(result);
  }
  std::ranges::stable_sort(result.directions, {}, &DirectionResult::index);
  for (DirectionResult& shard : std::exchange(result.directions, {})) {
    if (result.directions.empty() || result.directions.back().index != shard.index) {
      result.directions.push_back(std::move(shard));
    } else {
      result.directions.back().add_shard(shard);
    }
  }
  LatenessHistograms all;
  for (DirectionResult& direction : result.directions) {
    LatenessHistograms lateness;
    TransitTimes transit;
    for (const std::uint32_t number : workers_of_[direction.index]) {
      workers_[number]->add_lateness(direction.index, lateness);
      transit += workers_[number]->transit(direction.index);
    }
    direction.lateness = lateness.figures();
    direction.transit = transit.figures();
    all.add(lateness);
  }
  result.lateness = all.figures();
}

}  // namespace linksmith::inline emulator
