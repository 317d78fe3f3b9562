#include "runtime/agent/sampler.h"

#include <cmath>
#include <csignal>

#include "core/machine.h"
#include "core/units.h"
#include "runtime/agent/tool_output.h"

namespace linksmith::inline agent {
namespace {

sigset_t only_stop() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  return signals;
}

}  // namespace

void block_sigterm() {
  const sigset_t stop = only_stop();
  sigprocmask(SIG_BLOCK, &stop, nullptr);
}

bool wait_for_stop(Duration patience) {
  const sigset_t stop = only_stop();
  const auto [seconds, rest] = std::div(std::max(patience, Duration::zero()).count(), 1'000'000'000L);
  const timespec timeout{seconds, rest};
  return sigtimedwait(&stop, nullptr, &timeout) == SIGTERM;
}

void sample_until_stopped(const ToolValues& inputs, const std::function<Readings()>& read) {
  const Duration interval = parse_duration(inputs.at("interval"));
  block_sigterm();
  Readings before = read();
  Time read_at = machine_time();
  print_active();
  std::map<std::string, double> totals;
  for (bool stopped = false, first = true; !stopped; first = false) {
    stopped = wait_for_stop(read_at + interval - machine_time());
    const Readings now = read();
    const Duration span = machine_time() - read_at;
    std::map<std::string, double> sample = now.gauges;
    for (const auto& [name, count] : now.counters) {
      // A counter that falls has been reset, so its total is no longer known.
      const double step = count - before.counters[name];
      totals[name] += step < 0 ? NAN : step;
      if (step >= 0) sample[name + "_per_s"] = step / to_seconds(span);
    }
    for (const auto& [name, share] : now.shares) {
      const auto [part, whole] = before.shares[name];
      if (share.whole > whole && share.part >= part)
        sample[name + "_percent"] = 100 * (share.part - part) / (share.whole - whole);
    }
    // Skip a short final interval, whose rates would be mostly rounding error.
    if (first || 2 * span > interval) print_sample(sample);
    before = now;
    read_at += span;
  }
  for (const auto& [name, total] : totals) {
    if (!std::isnan(total)) print_metric(name, total, "");
  }
}

}  // namespace linksmith::inline agent
