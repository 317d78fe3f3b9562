#include "dataplane/crew.h"

#include <poll.h>
#include <rte_errno.h>
#include <rte_lcore.h>
#include <sys/prctl.h>

#include <algorithm>
#include <csignal>
#include <future>

#include "base/error.h"
#include "base/machine.h"

namespace linksmith {
namespace {

using namespace std::chrono_literals;

// Waking takes tens of microseconds; the thread spins through the rest.
constexpr Duration wake_early = 150us;
// How soon a sleeping thread notices a request.
constexpr Duration longest_sleep = 10ms;

void prepare_thread(const Shift& shift) {
  sigset_t stops;
  sigemptyset(&stops);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&stops, number);
  pthread_sigmask(SIG_BLOCK, &stops, nullptr);
  confine_thread(shift.cpus);
  checked(prctl(PR_SET_TIMERSLACK, 1), "set the timer slack");
  if (shift.shares_cpus) ask_to_wake_promptly();
  // Gives the thread its own cache in the mbuf pool.
  if (rte_thread_register() != 0)
    throw RunError("cannot register a thread with DPDK: " + system_message(rte_errno));
}

void work(const std::stop_token& stop, const Shift& shift, std::span<pollfd> wakers) noexcept {
  const Duration early = shift.shares_cpus ? 0ns : wake_early;
  const Duration longest = shift.shares_cpus ? 5 * longest_sleep : longest_sleep;
  while (!stop.stop_requested()) {
    Time next = never;
    for (Role* const role : shift.roles) next = std::min(next, role->poll(machine_time()));
    if (shift.pauses != nullptr) shift.pauses->turn(machine_time());
    if (wakers.empty()) continue;
    const Duration rest = std::min(next - machine_time() - early, longest);
    if (rest <= Duration::zero()) continue;
    const timespec timeout{0, rest.count()};
    ppoll(wakers.data(), wakers.size(), &timeout, nullptr);
    if (shift.pauses != nullptr) shift.pauses->rested_until(std::min(next, machine_time()));
  }
}

}  // namespace

std::vector<Shift> busy_shifts(std::span<Role* const> roles, std::span<const unsigned> cpus) {
  std::vector<Shift> shifts;
  for (Role* const role : roles) {
    if (shifts.size() < cpus.size()) shifts.push_back({{}, {cpus[cpus.size() - 1 - shifts.size()]}});
    shifts.back().roles.push_back(role);
  }
  return shifts;
}

Crew::Crew(const std::vector<Shift>& shifts) {
  for (const Shift& shift : shifts) {
    std::vector<pollfd> wakers;
    wakers.reserve(shift.wake_descriptors.size());
    for (const int descriptor : shift.wake_descriptors) wakers.push_back({descriptor, POLLIN, 0});
    std::promise<void> prepared;
    std::future<void> outcome = prepared.get_future();
    threads_.emplace_back(
        [shift, wakers, prepared = std::move(prepared)](const std::stop_token& stop) mutable {
          try {
            prepare_thread(shift);
          } catch (const Error&) {
            prepared.set_exception(std::current_exception());
            return;
          }
          prepared.set_value();
          work(stop, shift, wakers);
          rte_thread_unregister();
        });
    outcome.get();
  }
}

}  // namespace linksmith
