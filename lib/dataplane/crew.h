// Runs roles on threads. A role never blocks, so any number of them can take turns on one CPU.
#pragma once

#include <cstdint>
#include <span>
#include <thread>
#include <vector>

#include "base/pinned.h"
#include "base/quantities.h"
#include "probe/pauses.h"

namespace linksmith {

class Role : Pinned {
 public:
  virtual ~Role() = default;

  // Does a bounded amount of work, and returns when it next has some unless a frame comes first.
  virtual Time poll(Time now) noexcept = 0;
};

struct Shift {
  std::vector<Role*> roles;
  std::vector<unsigned> cpus;
  // With any, the thread sleeps until shortly before a deadline or until one is readable. With none it spins.
  std::vector<int> wake_descriptors{};
  PauseLog* pauses = nullptr;  // told of every turn, if there is one
  // For one of many on few CPUs: it sleeps right up to a deadline, and asks to go before other programs.
  bool shares_cpus = false;
};

// The first role gets the last CPU, the second the one before, and so on; those left over share the first
// CPU.
std::vector<Shift> busy_shifts(std::span<Role* const> roles, std::span<const unsigned> cpus);

// The roles belong to their threads from its construction to its destruction.
class Crew {
 public:
  explicit Crew(const std::vector<Shift>& shifts);

 private:
  std::vector<std::jthread> threads_;
};

}  // namespace linksmith
