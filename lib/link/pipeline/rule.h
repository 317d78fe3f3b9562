// The packets that one flow rule picks, or that none does, and what they get at the moment.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "link/effects/jitter.h"
#include "link/jitter_drift.h"
#include "link/pipeline/pattern_run.h"
#include "link/pipeline/rule_memory.h"

namespace linksmith::pipeline {

class Queue;

// Keeps frames from overtaking each other. A rule shares the direction's, unless it has a delay of its own.
struct Order {
  static constexpr std::size_t senders = 252;

  Time latest{};        // deadline so far
  Time latest_moved{};  // the same, of frames that a change of the rules made wait
  std::uint16_t owner = 0;
  // By PacketMeta::sender, on a down leg whose delay the up legs may change.
  std::unique_ptr<std::array<Time, senders>> latest_from{};
};

struct Rule : Immovable {
  // `draws` is the direction's stream.
  Rule(std::string its_name, std::uint16_t its_id, DrawStream draws);
  ~Rule();

  // Its positions and streams start again.
  void restart(DrawStream draws) noexcept;
  // After `keys` have changed.
  void tune(Time now) noexcept;
  // What packets with these levels keep beside them.
  void fill(PacketMeta& its_meta, const Levels& its_levels, bool is_up_leg) const noexcept;

  [[gnu::always_inline]] void prefetch_state() const noexcept {
    prefetch_between(this, &own_order.latest + 1);
  }

  // The run classes of rules that share a Run with no other.
  static constexpr std::uint32_t vetted = 0;   // each frame is looked at as it comes to the queue
  static constexpr std::uint32_t limited = 1;  // a pattern gives the queue's size
  static constexpr std::uint32_t alone = 2;

  // What each packet needs comes first.
  std::uint64_t position = 0;
  // The next so many packets are routine, for as long as the pipeline's epoch is this one.
  std::uint64_t routine_left = 0;
  std::uint32_t epoch = 0;
  std::uint32_t tag = 0;            // of their records
  std::uint32_t run_class = alone;  // rules that agree in this can share a Run, if it is above `alone`
  std::uint16_t id;
  bool bypass = false;
  bool picks_packets = false;  // some pattern does
  bool draws_jitter = false;
  bool is_given_jitter = false;  // by some pattern
  bool has_jittered = false;     // ever, so that its frames in the queue may
  bool is_metered = false;
  bool is_timed_as_link =
      false;  // whatever the keys come to be, so its frames can share a bundle with the link's
  bool reorders = false;
  bool drifts = false;  // its jitter does, or did when it was recorded
  Queue* queue = nullptr;
  Duration delay{};  // by its key, or a time-driven pattern
  Order* order = &own_order;
  Order own_order;
  JitterDrift* drift = &own_drift;
  effects::Jitter* jitter = nullptr;

  Levels levels;    // of those routine packets
  PacketMeta meta;  // likewise, if their tag says so
  Level timed_delay;
  JitterDrift own_drift;
  DrawStream aqm_draws;
  // Of the last packet with a PacketMeta that was given a jitter.
  std::uint64_t jittered_position = 0;
  Duration last_jitter{};
  Time
      latest_across_lan{};  // on an up leg: when the last frame that also meets a down leg's delay is through
  Time trace_origin = never;  // if it owns the queue

  std::string name;
  const FlowRule* settings = nullptr;  // null for the packets of no rule
  Conditions keys;
  RuleMemory::Owned<Queue> own_queue;
  // All that count its packets, the direction's first. Unless the rule's own keys override them, they either
  // rule on each packet or steer the link.
  std::vector<PatternRun*> patterns;
  std::vector<PatternRun*> picking;
  std::vector<PatternRun*> ruling;
  std::vector<PatternRun*> steering;
  // It has one of each effect's, and meets those that are on.
  std::vector<std::unique_ptr<Stage>> own_stages;
  std::vector<Stage*> stages;
  struct OwnMeter {
    std::string_view key;
    std::unique_ptr<Meter> meter;
  };
  std::vector<OwnMeter> own_meters;
  const Rule* link = nullptr;  // whose meters it shares; null for that itself, and for a bypass
  std::vector<Meter*> meters;
  bool shares_all_meters = true;
};

}  // namespace linksmith::pipeline
