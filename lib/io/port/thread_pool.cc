#include "io/port/thread_pool.h"

#include <poll.h>
#include <rte_errno.h>
#include <rte_lcore.h>
#include <sys/prctl.h>

#include <algorithm>
#include <csignal>
#include <future>

#include "core/error.h"
#include "core/machine.h"

namespace linksmith::inline port {
namespace {

using namespace std::chrono_literals;

// A wake-up takes tens of microseconds, so the thread wakes this early and spins until the deadline.
constexpr Duration wake_early = 150us;
// Bounds the time that a sleeping thread takes to notice a stop request.
constexpr Duration longest_sleep = 10ms;

void prepare_thread(const ThreadConfig& config) {
  sigset_t stops;
  sigemptyset(&stops);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&stops, number);
  pthread_sigmask(SIG_BLOCK, &stops, nullptr);
  set_thread_affinity(config.cpus);
  checked(prctl(PR_SET_TIMERSLACK, 1), "set the timer slack");
  if (config.shares_cpus) raise_thread_priority();
  // Gives the thread its own cache in the mbuf pool.
  if (rte_thread_register() != 0)
    throw RunError("cannot register a thread with DPDK: " + system_message(rte_errno));
}

void work(const std::stop_token& stop, const ThreadConfig& config, std::span<pollfd> wakers) noexcept {
  const Duration early = config.shares_cpus ? 0ns : wake_early;
  const Duration longest = config.shares_cpus ? 5 * longest_sleep : longest_sleep;
  while (!stop.stop_requested()) {
    Time next = never;
    for (PollTask* const task : config.tasks) next = std::min(next, task->poll(machine_time()));
    if (config.pauses != nullptr) config.pauses->turn(machine_time());
    if (wakers.empty()) continue;
    const Duration rest = std::min(next - machine_time() - early, longest);
    if (rest <= Duration::zero()) continue;
    const timespec timeout{0, rest.count()};
    ppoll(wakers.data(), wakers.size(), &timeout, nullptr);
    if (config.pauses != nullptr) config.pauses->rested_until(std::min(next, machine_time()));
  }
}

}  // namespace

std::vector<ThreadConfig> spinning_threads(std::span<PollTask* const> tasks, std::span<const unsigned> cpus) {
  std::vector<ThreadConfig> configs;
  for (PollTask* const task : tasks) {
    if (configs.size() < cpus.size()) configs.push_back({{}, {cpus[cpus.size() - 1 - configs.size()]}});
    configs.back().tasks.push_back(task);
  }
  return configs;
}

ThreadPool::ThreadPool(const std::vector<ThreadConfig>& configs) {
  for (const ThreadConfig& config : configs) {
    std::vector<pollfd> wakers;
    wakers.reserve(config.wake_descriptors.size());
    for (const int descriptor : config.wake_descriptors) wakers.push_back({descriptor, POLLIN, 0});
    std::promise<void> prepared;
    std::future<void> outcome = prepared.get_future();
    threads_.emplace_back(
        [config, wakers, prepared = std::move(prepared)](const std::stop_token& stop) mutable {
          try {
            prepare_thread(config);
          } catch (const Error&) {
            prepared.set_exception(std::current_exception());
            return;
          }
          prepared.set_value();
          work(stop, config, wakers);
          rte_thread_unregister();
        });
    outcome.get();
  }
}

}  // namespace linksmith::inline port
