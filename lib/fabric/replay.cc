#include "fabric/replay.h"

#include <fmt/core.h>

#include "base/machine.h"
#include "base/stop_signal.h"
#include "fabric/heap_store.h"
#include "fabric/wiring.h"
#include "shape/direction.h"

namespace linksmith {

RunResult replay(const LinkDirection& link, std::uint64_t seed, std::optional<std::uint64_t> memory,
                 CaptureReader& in, CaptureWriter& out) {
  const std::uint64_t budget = memory ? *memory : std::min(available_memory() / 2, ChunkPool::largest);
  ChunkPool pool(budget - budget / 4);
  HeapStore store(budget / 4);
  Direction<HeapStore> direction(settings_for(link, seed), store, pool);

  Time last_departure{};
  const auto send_until = [&](Time now) {
    Departures<HeapFrame*> due{};
    while (direction.next_deadline() <= now) {
      throw_if_stopped();
      direction.release(now, now, due);
      for (std::size_t i = 0; i < due.count; ++i) {
        last_departure = due.deadlines[i];
        out.write({last_departure, due.frames[i]->bytes, due.frames[i]->length});
        store.discard(due.frames[i]);
      }
    }
  };

  std::optional<Time> first_arrival;
  Time now{};
  std::uint64_t steps_back = 0;
  while (const std::optional<CapturedFrame> captured = in.next()) {
    if (!first_arrival) first_arrival = captured->time;
    if (captured->time < now) ++steps_back;
    now = std::max(now, captured->time);
    send_until(now);
    HeapFrame* const frame = store.make(captured->bytes);
    frame->length = captured->length;
    direction.receive({&frame, 1}, now);
  }
  send_until(never - Duration(1));

  RunResult result;
  result.duration = std::max(now, last_departure) - first_arrival.value_or(now);
  result.directions.push_back({link.name(), direction.accounts(), {}});
  result.memory = {budget, pool.peak_bytes() + store.peak_held_bytes(), 0};
  if (steps_back != 0) {
    result.warnings.push_back(
        fmt::format("{} frames are stamped before an earlier frame; they were taken to arrive with it, in "
                    "the file's order",
                    steps_back));
  }
  judge_run(result, default_max_lateness);
  return result;
}

}  // namespace linksmith
