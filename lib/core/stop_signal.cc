#include "core/stop_signal.h"

#include <atomic>
#include <csignal>

#include "core/error.h"

namespace linksmith::inline core {
namespace {

std::atomic<int> caught = 0;
std::atomic<bool> from_terminal = false;

}  // namespace

void catch_stop_signals() {
  struct sigaction action{};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int number, siginfo_t* details, void*) {
    from_terminal = number == SIGINT && details->si_code == SI_KERNEL;
    caught = number;
  };
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction before{};
    sigaction(number, nullptr, &before);
    const bool under_nohup = number == SIGHUP && before.sa_handler == SIG_IGN;
    if (!under_nohup) checked(sigaction(number, &action, nullptr), "catch signals");
  }
}

int stop_signal() noexcept { return caught; }

bool stop_came_from_terminal() noexcept { return from_terminal; }

void throw_if_stopped() {
  if (stop_signal() != 0) throw RunError("interrupted");
}

}  // namespace linksmith::inline core
