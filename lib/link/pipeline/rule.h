// The run-time state of one rule, or of the default rule for the packets that match none.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "link/effects/descriptor.h"
#include "link/effects/jitter.h"
#include "link/jitter_drift.h"
#include "link/pipeline/pattern_run.h"
#include "link/pipeline/rule_memory.h"

namespace linksmith::pipeline {

class BackgroundLoad;
class Queue;
class SharedDirection;

// Keeps frames from overtaking each other. A rule shares its parent's, unless it has a delay of its own.
struct Order {
  static constexpr std::size_t senders = 252;

  Time latest{};        // the latest deadline so far
  Time latest_moved{};  // the same, for frames that a rule change made wait
  std::uint16_t owner = 0;
  // The latest deadline for each PacketMeta::sender, on a down leg whose delay the up legs may change.
  std::unique_ptr<std::array<Time, senders>> latest_from{};
};

struct Rule : Immovable {
  // `draws` is the direction's random stream. `shared` is null unless the direction is spread.
  Rule(std::string its_name, std::uint16_t its_id, DrawStream draws, SharedDirection* shared = nullptr);
  ~Rule();

  // Restarts the rule's positions and random streams.
  void restart(DrawStream draws) noexcept;
  // Works `keys` out from the parent's, which must be up to date. `given` has the direction's.
  void resolve(const Conditions& given) noexcept;
  // Call after resolve().
  void tune(Time now) noexcept;
  // Whether the rule has a value of its own for the key, at this moment.
  bool sets(std::string_view key) const noexcept;
  // The packets that the rule's own patterns have counted.
  std::uint64_t counted() const noexcept { return position + nested_packets; }
  // Passes over the positions up to `last`, which other shards have taken.
  void skip_to(std::uint64_t last) noexcept {
    if (draws_jitter) jitter->skip(position, last);
    fast_path_left -= std::min(fast_path_left, last - position);
    position = last;
  }
  // Fills in the PacketMeta for packets that have these levels.
  void fill(PacketMeta& its_meta, const Levels& its_levels, bool is_up_leg) const noexcept;

  [[gnu::always_inline]] void prefetch_state() const noexcept {
    prefetch_between(this, &own_order.latest + 1);
  }

  // The values of `run_class` for rules that cannot share a Run with another rule.
  static constexpr std::uint32_t per_frame = 0;  // the queue checks each frame individually
  static constexpr std::uint32_t limited = 1;    // a pattern gives the queue's size
  static constexpr std::uint32_t alone = 2;

  // The members used for every packet come first, to share cache lines.
  std::uint64_t position = 0;
  // How many more packets may take the fast path. It is valid only while `epoch` equals the pipeline's.
  std::uint64_t fast_path_left = 0;
  std::uint32_t epoch = 0;
  std::uint32_t tag = 0;            // the tag for the records of those packets
  std::uint32_t run_class = alone;  // rules with the same value above `alone` can share a Run
  std::uint16_t id;
  bool bypass = false;
  bool only_counts = false;      // the next three are false, and `tallied` is null
  bool filters_packets = false;  // at least one of the rule's patterns filters packets
  bool draws_jitter = false;
  bool is_given_jitter = false;   // a pattern gives jitter on the fast path
  bool has_jittered = false;      // there has been jitter, so queued frames may still have some
  bool is_metered = false;        // it has meters or editors
  bool is_timed_as_link = false;  // under any keys, so its frames can share a bundle with the default rule's
  bool reorders = false;
  bool drifts = false;  // the jitter drifts, or drifted when it was recorded
  Queue* queue = nullptr;
  // The nearest rule from this one up whose patterns also count the packets of rules nested in it.
  Rule* tallied = nullptr;
  Duration delay{};  // from the `delay` key, or from a time-driven pattern
  Order* order = &own_order;
  Order own_order;
  JitterDrift* drift = &own_drift;
  effects::Jitter* jitter = nullptr;
  std::uint32_t to_claim = 0;    // used only while a shard counts a burst's frames
  std::uint64_t kept_up_to = 0;  // `position` when Pipeline::keep_up() last saw the rule

  std::uint64_t nested_packets = 0;
  std::uint64_t tally_left = 0;  // of a rule that is `tallied`: the fast-path window of its patterns

  Levels levels;    // for the fast-path packets
  PacketMeta meta;  // for the same packets, if `tag` has tag::has_meta
  Level timed_delay;
  JitterDrift own_drift;
  DrawStream aqm_draws;
  DrawStream background_draws;
  // The position and jitter of the last jittered packet with a PacketMeta, for its duplicate to reuse.
  std::uint64_t jittered_position = 0;
  Duration last_jitter{};
  Time latest_across_lan{};   // up leg: when the last frame with a down-leg delay is delivered
  Time trace_origin = never;  // used only if the rule owns its queue

  std::string name;
  const FlowRule* settings = nullptr;  // null for the default rule
  // Null for the default rule. A bypass inherits only its state.
  Rule* parent = nullptr;
  // The keys that events and triggers have set, and when each was. It is null if none can.
  struct Overrides {
    Change change;
    std::vector<Time> times;  // one for each of `change.keys`

    void add(const Change& later, Time now) noexcept;
    void forget_until(Time time) noexcept;
  };
  std::unique_ptr<Overrides> overrides;
  Conditions keys;
  bool has_own_rate = true;      // if not, the rate in `keys` is an ancestor's, and only sizes the queue
  bool has_frame_rates = false;  // a pattern gives single frames their rates
  std::unique_ptr<BackgroundLoad> background;  // null unless the rule may have a load
  RuleMemory::Owned<Queue> own_queue;
  // `patterns` has every pattern that counts the rule's packets, from the direction's down. The other lists
  // are subsets: patterns that filter packets, that act on each packet, and that vary the link over time. The
  // last two omit triggers, and patterns that the keys of a rule below their own override.
  std::vector<PatternRun*> patterns;
  std::vector<PatternRun*> filtering;
  std::vector<PatternRun*> per_packet;
  std::vector<PatternRun*> modulating;
  // `own_stages` has one stage for each effect, and `stages` lists the enabled ones.
  std::vector<std::unique_ptr<Stage>> own_stages;
  std::vector<Stage*> stages;
  struct OwnMeter {
    std::string_view key;
    std::unique_ptr<Meter> meter;
  };
  std::vector<OwnMeter> own_meters;
  std::vector<Meter*> meters;
  std::vector<effects::Editor> editors;
  bool shares_all_meters = true;

 private:
  bool is_overridden(const PatternRun& pattern) const noexcept;
};

}  // namespace linksmith::pipeline
