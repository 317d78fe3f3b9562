// Runs tasks on threads. A task never blocks, so any number of them can take turns on one CPU.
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

  // Does a bounded amount of work, and returns when it next has some unless a frame comes first.
  virtual Time poll(Time now) noexcept = 0;
};

struct ThreadConfig {
  std::vector<PollTask*> tasks;
  std::vector<unsigned> cpus;
  // With any, the thread sleeps until shortly before a deadline or until one is readable. With none it spins.
  std::vector<int> wake_descriptors{};
  PauseLog* pauses = nullptr;  // told of every turn, if there is one
  // For one of many on few CPUs: it sleeps right up to a deadline, and asks to go before other programs.
  bool shares_cpus = false;
};

// The first task gets the last CPU, the second the one before, and so on; those left over share the first
// CPU.
std::vector<ThreadConfig> spinning_threads(std::span<PollTask* const> tasks, std::span<const unsigned> cpus);

// The tasks belong to their threads from its construction to its destruction.
class ThreadPool {
 public:
  explicit ThreadPool(const std::vector<ThreadConfig>& configs);

 private:
  std::vector<std::jthread> threads_;
};

}  // namespace linksmith::inline port
