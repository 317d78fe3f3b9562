#include "io/port/interrupt_thread.h"

#include <rte_alarm.h>
#include <sched.h>

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace linksmith::inline port {
namespace {

std::mutex guards_mutex;
std::vector<const BurstGuard*> guards;

}  // namespace

BurstGuard::BurstGuard() {
  const std::scoped_lock lock(guards_mutex);
  guards.push_back(this);
}

BurstGuard::~BurstGuard() {
  const std::scoped_lock lock(guards_mutex);
  std::erase(guards, this);
}

void BurstGuard::wait_for_all() noexcept {
  const std::scoped_lock lock(guards_mutex);  // also a fence after the driver marks the device down
  for (const BurstGuard* const guard : guards) {
    for (const std::uint64_t seen = guard->edges_; seen % 2 != 0 && guard->edges_ == seen;)
      std::this_thread::yield();
  }
}

void run_on_interrupt_thread(std::function<void()> work) noexcept {
  static std::mutex mutex;
  static std::condition_variable done;
  static std::function<void()> task;
  static cpu_set_t callers_cpus;
  const auto run = [](void* /*argument*/) {
    const std::scoped_lock lock(mutex);
    sched_setaffinity(0, sizeof callers_cpus, &callers_cpus);
    std::exchange(task, nullptr)();
    done.notify_one();
  };
  std::unique_lock lock(mutex);
  task = std::move(work);
  sched_getaffinity(0, sizeof callers_cpus, &callers_cpus);
  if (rte_eal_alarm_set(1, run, nullptr) != 0) std::exchange(task, nullptr)();
  done.wait(lock, [] { return !task; });
}

}  // namespace linksmith::inline port
