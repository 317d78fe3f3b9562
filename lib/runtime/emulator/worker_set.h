// The workers of one network, with methods that let another thread access their directions safely.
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
  // `worker_of` maps each direction to its worker's number.
  WorkerSet(std::vector<std::unique_ptr<Worker>> workers, std::vector<std::uint32_t> worker_of)
      : workers_(std::move(workers)), worker_of_(std::move(worker_of)) {}

  std::uint32_t size() const noexcept { return static_cast<std::uint32_t>(workers_.size()); }
  Worker& operator[](std::uint32_t number) const noexcept { return *workers_[number]; }
  std::uint32_t number_of(std::uint32_t direction) const noexcept { return worker_of_[direction]; }

  // `configs` must list the workers as tasks, along with any other tasks that share their threads.
  void start(const std::vector<ThreadConfig>& configs) { threads_.emplace(configs); }
  void stop() noexcept { threads_.reset(); }

  // Runs `call` on the worker's thread, or on the calling thread if the workers are stopped.
  void run_on(std::uint32_t number, const ControlCalls::ControlCall& call);

  // Calls `visit` for each direction, in a ControlCall on its worker. `at_a_time` limits the directions per
  // ControlCall, so that no frame is delayed for long.
  using Visit = std::function<void(Worker& worker, std::uint32_t direction, Time now)>;
  void visit(std::span<const std::uint32_t> directions, const Visit& visit,
             std::size_t at_a_time = unbounded);

  // Sets the same time 0 for every worker's event schedule, and returns it.
  Time begin();
  // Fills in the results of the directions and triggers. Call it only while the workers are stopped.
  void report(RunResult& result) const;

 private:
  std::vector<std::unique_ptr<Worker>> workers_;
  std::vector<std::uint32_t> worker_of_;
  std::optional<ThreadPool> threads_;
};

}  // namespace linksmith::inline emulator
