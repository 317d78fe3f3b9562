// Runs one direction in virtual time, and keeps what comes out.
#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "io/virtual_time/heap_store.h"
#include "link/pattern/generators.h"
#include "link/pipeline/direction.h"
#include "model/wiring.h"
#include "support/frames.h"
#include "support/topologies.h"

namespace linksmith {

using Times = std::vector<std::int64_t>;
using Numbers = std::vector<std::uint32_t>;

inline constexpr std::int64_t us = 1000;
inline constexpr std::int64_t ms = 1000 * us;

inline Time at(std::int64_t nanoseconds) { return Time(Duration(nanoseconds)); }

inline PatternUse losing(std::vector<Range> ranges, std::uint64_t length = 1000) {
  return {std::make_shared<const Pattern>(pattern_at({.length = length}, std::move(ranges)))};
}

inline Topology seeded(const std::string& text, std::uint64_t seed = 7) {
  Topology topology = topology_of(text);
  topology.use_seed(seed);
  return topology;
}

// The forward direction of a link with these keys in YAML's flow style.
inline DirectionSettings link_with(const std::string& keys, std::uint64_t seed = 7) {
  return settings_for(seeded(one_link(keys), seed)).front();
}

class Rig : Immovable {
 public:
  explicit Rig(const DirectionSettings& settings, std::uint64_t memory = 64 * mebibyte,
               std::uint64_t hold_limit = gibibyte, pipeline::Shard shard = {})
      : pool_(memory),
        store_(hold_limit),
        direction_(std::make_unique<pipeline::Direction<HeapStore>>(settings, store_, pool_, scheduler_,
                                                                    std::move(shard))) {}
  explicit Rig(const std::string& keys) : Rig(link_with(keys)) {}

  // Whatever the link still holds, every frame and every chunk must come back.
  ~Rig() {
    direction_.reset();
    EXPECT_EQ(store_.frames_in_use(), 0U);
    EXPECT_EQ(pool_.bytes_in_use(), 0U);
  }

  void arrive(std::int64_t time, const std::vector<FrameBytes>& frames) {
    std::vector<HeapFrame*> burst;
    burst.reserve(frames.size());
    for (const FrameBytes& frame : frames) burst.push_back(store_.make(frame));
    direction_->receive(burst, at(time));
  }

  // Frames of these lengths, numbered on from 1.
  void arrive_sized(std::int64_t time, const std::vector<std::size_t>& lengths) {
    std::vector<FrameBytes> frames;
    frames.reserve(lengths.size());
    for (const std::size_t length : lengths) frames.push_back(numbered_frame(++numbered_, length));
    arrive(time, frames);
  }

  // `count` such frames, `interval` apart, with the link running meanwhile.
  void stream(std::int64_t start, std::int64_t interval, std::int64_t count, std::size_t length = 64) {
    for (std::int64_t time = start; count-- > 0; time += interval) {
      drain(at(time));
      arrive_sized(time, {length});
    }
  }

  // One call, as a worker would make it. Returns how many frames came out.
  std::size_t poll(Time now, Time received_until = never) {
    Departures<HeapFrame*> due{};
    direction_->release(now, received_until, due);
    for (std::size_t i = 0; i < due.count; ++i) {
      EXPECT_LE(due.deadlines[i], now) << "a frame left early";
      out_.push_back({due.deadlines[i].time_since_epoch().count(), due.frames[i]->bytes});
      store_.discard(due.frames[i]);
    }
    return due.count;
  }

  // Polls only at the times that the direction asks for, and expects nothing to be late then.
  const std::vector<Stamped>& drain(Time until = never - Duration(1)) {
    for (Time now; accounts().in_flight != 0 && (now = direction_->next_deadline()) <= until;) {
      if (poll(now) != 0) {
        EXPECT_EQ(at(out_.back().nanoseconds), now);
      }
    }
    return out_;
  }

  std::vector<std::int64_t> departures() {
    std::vector<std::int64_t> times;
    for (const Stamped& frame : drain()) times.push_back(frame.nanoseconds);
    return times;
  }

  std::vector<std::uint32_t> survivors() {
    std::vector<std::uint32_t> numbers;
    for (const Stamped& frame : drain()) numbers.push_back(number_of(frame.bytes));
    return numbers;
  }

  // Of the frames that arrive_sized() made.
  Numbers lost() {
    std::vector<bool> seen(numbered_ + 1);
    for (const std::uint32_t number : survivors()) seen.at(number) = true;
    Numbers numbers;
    for (std::uint32_t number = 1; number <= numbered_; ++number) {
      if (!seen[number]) numbers.push_back(number);
    }
    return numbers;
  }

  const std::vector<Stamped>& out() const { return out_; }
  Accounts accounts() const { return direction_->accounts(); }
  PatternResult pattern_result(std::size_t index, std::int64_t end = 0) const {
    return direction_->pattern_results(at(end)).at(index);
  }
  pipeline::Direction<HeapStore>& direction() { return *direction_; }
  EventScheduler& scheduler() { return scheduler_; }
  HeapStore& store() { return store_; }
  const ChunkPool& pool() const { return pool_; }

 private:
  ChunkPool pool_;
  HeapStore store_;
  EventScheduler scheduler_;
  std::unique_ptr<pipeline::Direction<HeapStore>> direction_;
  std::uint32_t numbered_ = 0;
  std::vector<Stamped> out_;
};

}  // namespace linksmith
