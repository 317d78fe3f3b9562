// The workers of one network, with methods that let another thread access their directions safely.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "io/worker/worker.h"

namespace linksmith::inline emulator {

class WorkerSet : Immovable {
 public:
  // `workers_of` is as in WorkerPlan.
  WorkerSet(std::vector<std::unique_ptr<Worker>> workers, std::vector<std::vector<std::uint32_t>> workers_of);

  std::uint32_t size() const noexcept { return static_cast<std::uint32_t>(workers_.size()); }
  Worker& operator[](std::uint32_t number) const noexcept { return *workers_[number]; }
  std::uint32_t number_of(const Worker& worker) const noexcept;
  // The direction's worker, or that of its lead shard.
  std::uint32_t number_of(std::uint32_t direction) const noexcept { return workers_of_[direction].front(); }
  std::span<const std::uint32_t> numbers_of(std::uint32_t direction) const noexcept {
    return workers_of_[direction];
  }
  bool runs(std::uint32_t number, std::uint32_t direction) const noexcept {
    return std::ranges::count(workers_of_[direction], number) != 0;
  }

  // Notes the workers of the next direction, which they have been given.
  void add_direction(std::vector<std::uint32_t> numbers) { workers_of_.push_back(std::move(numbers)); }

  // `configs` must list the workers as tasks, along with any other tasks that share their threads.
  void start(const std::vector<ThreadConfig>& configs) { threads_.emplace(configs); }
  void stop() noexcept { threads_.reset(); }

  // Runs `call` on the worker's thread, or on the calling thread if the workers are stopped.
  void run_on(std::uint32_t number, const ControlCalls::ControlCall& call);

  // Runs `call` on every worker's thread, to revise or rewind directions. The workers that have shards stop
  // together, catch up, and are all passed the same time.
  void change(const std::function<void(std::uint32_t number, Time now)>& call);

  // Calls `visit` for each direction, in a ControlCall on each of its workers in turn. `at_a_time` limits the
  // directions per ControlCall, so that no frame is delayed for long.
  using Visit = std::function<void(Worker& worker, std::uint32_t direction, Time now)>;
  void visit(std::span<const std::uint32_t> directions, const Visit& visit,
             std::size_t at_a_time = unbounded);

  // Sets the same time 0 for every worker's event schedule, and returns it.
  Time begin();
  // Fills in the results of the directions and triggers, and the lateness. Call it only while the workers are
  // stopped.
  void report(RunResult& result) const;

 private:
  std::vector<std::unique_ptr<Worker>> workers_;
  std::vector<std::vector<std::uint32_t>> workers_of_;
  std::vector<bool> has_shards_;  // by worker
  std::optional<ThreadPool> threads_;
};

}  // namespace linksmith::inline emulator
