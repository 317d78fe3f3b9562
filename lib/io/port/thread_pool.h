// Runs polling tasks on pinned threads. A task never blocks, so any number of tasks can share one CPU.
#pragma once

#include <cstdint>
#include <span>
#include <thread>
#include <vector>

#include "core/immovable.h"
#include "core/quantities.h"
#include "io/probe/pauses.h"

namespace linksmith::inline port {

class PollTask : Immovable {
 public:
  virtual ~PollTask() = default;

  // Does a bounded amount of work. Returns the time at which it next has work, unless a frame arrives sooner.
  virtual Time poll(Time now) noexcept = 0;
};

struct ThreadConfig {
  std::vector<PollTask*> tasks;
  std::vector<unsigned> cpus;
  // The thread sleeps until shortly before a deadline or until one of these is readable. If empty, it spins.
  std::vector<int> wake_descriptors{};
  PauseLog* pauses = nullptr;  // if set, is called on every loop iteration
  // For many threads on few CPUs: sleep right up to each deadline, and ask the kernel for prompt wake-ups.
  bool shares_cpus = false;
};

// Gives the first task the last CPU, the second task the CPU before it, and so on. Any remaining
// tasks share the first CPU.
std::vector<ThreadConfig> spinning_threads(std::span<PollTask* const> tasks, std::span<const unsigned> cpus);

// The threads run from construction to destruction, and no other thread may touch the tasks meanwhile.
class ThreadPool {
 public:
  explicit ThreadPool(const std::vector<ThreadConfig>& configs);

 private:
  std::vector<std::jthread> threads_;
};

}  // namespace linksmith::inline port
