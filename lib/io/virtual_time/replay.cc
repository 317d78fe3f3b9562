#include "io/virtual_time/replay.h"

#include <fmt/format.h>

#include <deque>
#include <set>

#include "core/machine.h"
#include "core/stop_signal.h"
#include "io/capture/wire_frames.h"
#include "io/virtual_time/heap_store.h"
#include "link/pipeline/direction.h"
#include "model/wiring.h"

namespace linksmith::inline virtual_time {
namespace {

// A link that has sent nothing for this long after the last arrival has stopped for good.
constexpr Duration longest_standstill = std::chrono::hours(24);
// So has one that sends nothing but background frames for this many steps, which take some seconds.
constexpr std::uint64_t most_idle_steps = 50'000'000;

// The other directions that can affect this one. They get no frames, but their time-driven triggers fire, and
// their background loads take their share of a trunk.
std::set<std::uint32_t> neighbours_of(const DirectionSettings& settings,
                                      std::span<const DirectionSettings> all) {
  std::set<std::uint32_t> sources;
  for (const DirectionSettings& other : all) {
    if (other.shaping.trunk.on() && other.shaping.trunk == settings.shaping.trunk)
      sources.insert(other.index);
  }
  for (const ScheduledEvent& event : settings.scheduled_events) {
    if (!event.at) sources.insert(event.trigger.direction);
  }
  sources.erase(settings.index);
  return sources;
}

void warn_of_silent_triggers(const Topology& topology, const DirectionSettings& settings,
                             std::vector<std::string>& warnings) {
  std::set<std::string> lines;
  for (const ScheduledEvent& event : settings.scheduled_events) {
    if (event.at) continue;
    const auto [source, number] = event.trigger;
    const PatternUse& use = *topology.shaping_at(source).all_patterns().at(number - 1U);
    if (source == settings.index || use.start == ClockStart::run ||
        (use.start == ClockStart::link && source / 2 == settings.index / 2))
      continue;
    lines.insert(
        fmt::format("{}: pattern {} never fires, since replay gives that direction no packets; a time-driven "
                    "one can have 'start: run'",
                    topology.directions()[source].name().text(), use.name));
  }
  warnings.insert(warnings.end(), lines.begin(), lines.end());
}

}  // namespace

RunResult replay(const Topology& topology, std::uint32_t index, std::span<const Taps> taps, CaptureReader& in,
                 CaptureWriter& out) {
  const std::vector<DirectionSettings> settings = settings_for(topology, taps);
  const auto& memory = topology.dataplane.memory;
  const std::uint64_t budget = memory ? memory->value : std::min(available_memory() / 2, ChunkPool::largest);
  ChunkPool pool(budget - budget / 4);
  HeapStore store(budget / 4);
  EventScheduler scheduler;
  pipeline::Direction<HeapStore> direction(settings[index], store, pool, scheduler);
  std::deque<pipeline::Direction<HeapStore>> others;
  for (const std::uint32_t source : neighbours_of(settings[index], settings))
    others.emplace_back(settings[source], store, pool, scheduler);

  Time last_departure{};
  Departures<HeapFrame*> due;
  const auto send_at = [&](Time time) {
    throw_if_stopped();
    due.count = 0;
    direction.release(time, time, due);
    for (std::size_t i = 0; i < due.count; ++i) {
      last_departure = due.deadlines[i];
      out.write({last_departure, due.frames[i]->bytes, due.frames[i]->length});
      store.discard(due.frames[i]);
    }
  };

  std::optional<Time> first_arrival;
  Time now{};
  std::uint64_t steps_back = 0;
  std::uint64_t cut = 0;
  WireFrames wire(in, settings[index].shaping.mtu);
  while (const std::optional<CapturedFrame> captured = wire.next()) {
    if (!first_arrival) scheduler.begin(first_arrival.emplace(captured->time));
    if (captured->time < now) ++steps_back;
    if (captured->bytes.size() < captured->length) ++cut;
    now = std::max(now, captured->time);
    for (Time next; (next = direction.next_deadline()) <= now;) send_at(next);
    HeapFrame* const frame = store.make(captured->bytes);
    frame->length = captured->length;
    direction.receive({&frame, 1}, now);
  }
  std::uint64_t idle_steps = 0;
  for (Time next; direction.accounts().in_flight != 0 && idle_steps < most_idle_steps &&
                  (next = direction.next_deadline()) <= std::max(now, last_departure) + longest_standstill;) {
    send_at(next);
    idle_steps = due.count == 0 ? idle_steps + 1 : 0;
  }

  RunResult result;
  const Time end = std::max(now, last_departure);
  result.started = first_arrival.value_or(now);
  result.duration = end - result.started;
  result.directions.push_back({topology.directions()[index].name(),
                               direction.accounts(),
                               {},
                               index,
                               direction.pattern_results(end),
                               direction.transit().figures(),
                               direction.rule_results()});
  result.note_firings(scheduler);
  if (const std::uint64_t stuck = direction.accounts().in_flight; stuck != 0)
    result.warnings.push_back(
        fmt::format("{} frames are still in the link, which then sends {}", stuck,
                    idle_steps == most_idle_steps ? "only its background load" : "nothing for over a day"));
  result.memory = {budget, pool.peak_bytes() + store.peak_held_bytes(), 0};
  if (steps_back != 0) {
    result.warnings.push_back(
        fmt::format("{} frames are stamped before an earlier frame; they were taken to arrive with it, in "
                    "the file's order",
                    steps_back));
  }
  if (cut != 0 && direction.accounts().corrupted != 0) {
    result.warnings.push_back(
        fmt::format("the capture cut {} frames short; a bit that was flipped in the missing part is counted, "
                    "but does not show",
                    cut));
  }
  warn_of_silent_triggers(topology, settings[index], result.warnings);
  std::ranges::move(wire.warnings(), std::back_inserter(result.warnings));
  if (const std::string fault = wire.fault(); !fault.empty()) result.invalidate(fault);
  check_run_validity(result, topology);
  return result;
}

}  // namespace linksmith::inline virtual_time
