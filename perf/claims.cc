// Times what a shard does to the state that it shares, for each burst. Two threads take turns, so that every
// cache line comes from the other core, as it would with any number of workers. Prints JSON.
#include <fmt/format.h>

#include <atomic>
#include <thread>

#include "core/machine.h"
#include "link/pipeline/rate_limiter.h"
#include "link/pipeline/shared_direction.h"

namespace linksmith::pipeline {
namespace {

// The mean time of a turn in nanoseconds, with the handover to the other thread.
double time_turns(const auto& work) {
  constexpr std::uint64_t turns = 2'000'000;
  alignas(cache_line) std::atomic<std::uint64_t> turn = 0;
  const auto take_turns = [&](unsigned cpu) {
    set_thread_affinity(std::array{cpu});
    for (std::uint64_t own = cpu; own < turns; own += 2) {
      while (turn.load(std::memory_order_acquire) != own) {
      }
      work(own);
      turn.store(own + 1, std::memory_order_release);
    }
  };
  const Time start = machine_time();
  {
    const std::jthread first(take_turns, 0U);
    const std::jthread second(take_turns, 1U);
  }
  return static_cast<double>((machine_time() - start).count()) / turns;
}

void measure() {
  SharedDirection shared(nullptr);
  const std::shared_ptr<QueueLedger> ledger = shared.ledger_of(0);
  // A burst of 4096 bytes comes every 330 ns, which nearly fills 100 Gbit/s.
  ledger->tune({}, 100'000'000'000, 0, false);
  const std::array<Arrival, burst_size> frames{};
  const ChunkPool pool(mebibyte);
  const QueueLimit limit{QueueSize{}};
  const FrameCost cost;
  const double handover = time_turns([](std::uint64_t) {});
  const double with_claims = time_turns([&](std::uint64_t turn) {
    shared.counters().prefetch(1);
    ledger->prefetch();
    {
      const PositionCounters::Claims claims({&shared.counters()});
      claims.take(PositionCounters::of_direction, 0, burst_size);
      claims.take(PositionCounters::of_rule(0), 0, burst_size);
    }
    ledger->admit({Time(Duration(330 * turn)), frames, cost, 64 * burst_size, 64, byte_cost, limit, pool});
  });
  fmt::print("{{\"handover_ns\": {:.1f}, \"claims_ns\": {:.1f}}}\n", handover, with_claims - handover);
}

}  // namespace
}  // namespace linksmith::pipeline

int main() {
  linksmith::pipeline::measure();
}  // NOLINT(bugprone-exception-escape): it may end over any error
