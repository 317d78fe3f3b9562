// The state that the queues and stages of one direction share.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "link/event_scheduler.h"
#include "link/internal_probe.h"
#include "link/pipeline/delay_line.h"
#include "link/pipeline/reporter.h"
#include "link/pipeline/rule.h"
#include "link/pipeline/timer_queue.h"
#include "link/transit_times.h"

namespace linksmith::pipeline {

struct Context : Immovable {
  Context(std::uint32_t direction, Taps taps, ChunkPool& its_pool, FrameAccess& its_frame_access,
          Rule& its_link, EventScheduler& its_scheduler)
      : pool(its_pool),
        link(its_link),
        line(its_pool),
        reporter(direction, taps),
        frame_access(its_frame_access),
        scheduler(its_scheduler),
        index(direction) {}

  // Call when another direction's step may have made this one's next deadline earlier.
  void wake() const noexcept { scheduler.wake(index); }

  // Safe only for a queued record. The rule of a record in a delay line may have been removed.
  Rule& rule_of(std::uint16_t id) const noexcept { return id == 0 ? link : *rules_by_id[id]; }

  FrameInfo frame_info_of(Record& record, Time time) const noexcept {
    return {time, record.rule(), record.has_meta() ? record.meta().position : 0,
            frame_access.bytes_of(record), record.length()};
  }

  Headers headers_of(Bytes frame, std::uint32_t length, std::uint32_t its_tag) noexcept {
    return {frame, length, fragments ? fragments->first_of(frame, length) : nullptr, its_tag};
  }
  Headers headers_of(Record& record) noexcept {
    return headers_of(frame_access.bytes_of(record), record.length(), record.tag);
  }

  // Frees a record whose frame will not be sent.
  void free_record(Record& record) noexcept {
    if (!record.is_probe() && !record.is_background()) --reporter.accounts.in_flight;
    frame_access.free_record(record);
    pool.leave(&record);
  }

  // Call for each frame that is dropped for want of room or tokens. `burst_time` gives the time of the
  // traffic that there is room for.
  void note_overflow(auto burst_time) noexcept {
    constexpr Duration shortest_pause = std::chrono::microseconds(50);
    if (rx_wait != nullptr && *rx_wait > shortest_pause && *rx_wait > burst_time())
      ++reporter.accounts.bunched_drops;
  }

  // The tie-breaker for frames with equal deadlines: they leave in order of their queues' ranks. Frames that
  // are due the moment they arrive leave after the others, in order of arrival.
  std::uint32_t rank_of(Time deadline, std::uint32_t queue) const noexcept {
    constexpr std::uint64_t last_turn = Record::charge_mask / tag::rule_ids;
    if (deadline != last_arrival) return queue;
    return static_cast<std::uint32_t>(std::min(turn, last_turn) * tag::rule_ids + queue);
  }

  ChunkPool& pool;
  Rule& link;                 // the default rule, for packets that match no other
  DelayLine line;             // the last stage before frames leave the direction
  Time last_arrival = never;  // updated only while there are several queues
  std::uint64_t turn = 0;     // how many Runs have arrived at `last_arrival`
  bool is_up_leg = false;
  bool defers_delay = false;
  bool dequeues_out_of_order = false;  // a discipline may let a rule's frames pass each other
  bool is_on_trunk = false;
  bool keeps_meta = false;  // every frame gets a PacketMeta
  TransitTimes transit;
  Reporter reporter;

  FrameAccess& frame_access;
  EventScheduler& scheduler;
  std::uint32_t index;
  std::vector<Rule*> rules_by_id{&link};       // null for a rule that has been removed
  std::optional<FragmentTable> fragments;      // only if a filter or an effect reads past the IP header
  Time latest_undeferred{};                    // the last deadline given before `defers_delay` was set
  TimerQueue<Queue>* egress_timers = nullptr;  // for a queue whose frames another queue's step sends on
  const Duration* rx_wait = nullptr;           // see Direction::follow_rx_wait()
};

}  // namespace linksmith::pipeline
