// The workers of one network, and the way to reach each of its directions from another thread.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "io/worker/worker.h"

namespace linksmith::inline emulator {

class WorkerSet : Immovable {
 public:
  // `worker_of` is by direction.
  WorkerSet(std::vector<std::unique_ptr<Worker>> workers, std::vector<std::uint32_t> worker_of)
      : workers_(std::move(workers)), worker_of_(std::move(worker_of)) {}

  std::uint32_t size() const noexcept { return static_cast<std::uint32_t>(workers_.size()); }
  Worker& operator[](std::uint32_t number) const noexcept { return *workers_[number]; }
  std::uint32_t number_of(std::uint32_t direction) const noexcept { return worker_of_[direction]; }

  // The configs hold the workers, and whatever shares their threads.
  void start(const std::vector<ThreadConfig>& configs) { threads_.emplace(configs); }
  void stop() noexcept { threads_.reset(); }

  // On that worker's thread if it runs, or else on this one.
  void run_on(std::uint32_t number, const ControlCalls::ControlCall& call);

  // Calls `visit` for each of the directions, in an call of its worker's. With `at_a_time`, it takes
  // several short control_calls, which hold up no frame for long.
  using Visit = std::function<void(Worker& worker, std::uint32_t direction, Time now)>;
  void visit(std::span<const std::uint32_t> directions, const Visit& visit,
             std::size_t at_a_time = unbounded);

  // Sets time 0 of the schedule, the same for all, and returns it.
  Time begin();
  // For when they do not run. Fills in the directions and the triggers.
  void report(RunResult& result) const;

 private:
  std::vector<std::unique_ptr<Worker>> workers_;
  std::vector<std::uint32_t> worker_of_;
  std::optional<ThreadPool> threads_;
};

}  // namespace linksmith::inline emulator
