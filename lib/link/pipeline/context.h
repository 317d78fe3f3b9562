// What the queues and stages of one direction share.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "link/own_probe.h"
#include "link/pipeline/delay_line.h"
#include "link/pipeline/ledger.h"
#include "link/pipeline/rule.h"
#include "link/transit_times.h"

namespace linksmith::pipeline {

struct Context : Immovable {
  Context(std::uint32_t direction, Taps taps, ChunkPool& its_pool, FrameKeeper& its_keeper, Rule& its_link)
      : pool(its_pool), link(its_link), line(its_pool), ledger(direction, taps), keeper(its_keeper) {}

  // For a record that is queued. In a delay line, its rule may be gone.
  Rule& rule_of(std::uint16_t id) const noexcept { return id == 0 ? link : *rules_by_id[id]; }

  Subject subject_of(Record& record, Time time) const noexcept {
    return {time, record.rule(), record.has_meta() ? record.meta().position : 0, keeper.bytes_of(record),
            record.length()};
  }

  Headers headers_of(Bytes frame, std::uint32_t length) noexcept {
    return {frame, length, fragments ? fragments->first_of(frame, length) : nullptr};
  }
  Headers headers_of(Record& record) noexcept { return headers_of(keeper.bytes_of(record), record.length()); }

  // Frees a record whose frame will not leave.
  void give_up(Record& record) noexcept {
    if (!record.is_probe()) --ledger.accounts.in_flight;
    keeper.give_up(record);
    pool.leave(&record);
  }

  // Frames with one deadline leave queue by queue. But those that are due as they arrive leave after the
  // others, and in the order of their arrival.
  std::uint32_t rank_of(Time deadline, std::uint32_t queue) const noexcept {
    constexpr std::uint64_t last_turn = Record::charge_mask / tag::rule_ids;
    if (deadline != last_arrival) return queue;
    return static_cast<std::uint32_t>(std::min(turn, last_turn) * tag::rule_ids + queue);
  }

  ChunkPool& pool;
  Rule& link;                 // the packets of no rule
  DelayLine line;             // from which frames leave the direction
  Time last_arrival = never;  // while there are several queues
  std::uint64_t turn = 0;     // how many runs have arrived at that time
  bool is_up_leg = false;
  bool defers_delay = false;
  bool keeps_meta = false;  // beside every frame
  TransitTimes transit;
  Ledger ledger;

  FrameKeeper& keeper;
  std::vector<Rule*> rules_by_id{&link};   // null for one that is gone
  std::optional<FragmentTable> fragments;  // only where something looks past the IP header
  Time latest_undeferred{};                // deadline from before it came to defer the delay
};

}  // namespace linksmith::pipeline
