// The run-time state of a pattern in a direction: which packets it counts, its clock and its position. A
// pattern that does not filter packets sees only slow-path ones, and catches up on the others from a count.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "link/pattern/cursor.h"
#include "link/pattern_result.h"
#include "link/pipeline/classifier.h"
#include "link/pipeline/packet.h"
#include "link/pipeline/position_counters.h"
#include "link/shaping.h"

namespace linksmith::pipeline {

class FlowTable;

// The position of a direction, or of one connection, in a pattern.
struct PatternState {
  PatternCursor cursor;
  std::uint64_t position = 0;
  Time origin = never;  // when a time-driven pattern's clock started

  bool hit() noexcept {
    cursor.seek(position);
    return cursor.hit() == position;
  }
  std::uint64_t level() noexcept { return cursor.level_at(position); }

  // 0 before the clock starts.
  std::uint64_t position_at(Time time) const noexcept {
    return time < origin ? 0 : static_cast<std::uint64_t>((time - origin) / std::chrono::milliseconds(1)) + 1;
  }
  Time time_of(std::uint64_t later) const noexcept {
    // About a century, which keeps the sum in range.
    constexpr std::uint64_t farthest = 3'000'000'000'000;
    return origin == never || later > farthest ? never : origin + std::chrono::milliseconds(later - 1);
  }
};

// How many packets can take the fast path, and until when, before a pattern or a stage must act.
struct FastPathWindow {
  std::uint64_t packets = no_position;
  Time until = never;

  void narrow(const FastPathWindow& other) noexcept {
    packets = std::min(packets, other.packets);
    until = std::min(until, other.until);
  }
};

// In all methods, `counter` is the number of packets that the pattern's direction or rule has counted so far.
class PatternRun {
 public:
  // `use` must outlive this object.
  PatternRun(const PatternUse& use, std::uint16_t number);
  PatternRun(PatternRun&&) noexcept;
  ~PatternRun();

  const PatternUse& use() const noexcept { return *use_; }
  Effect effect() const noexcept { return effect_; }
  std::uint16_t number() const noexcept { return number_; }
  bool filters_packets() const noexcept { return filters_packets_; }
  // Whether the pattern is a trigger that packets fire, rather than the EventScheduler.
  bool fires_on_packets() const noexcept { return effect_ == Effect::trigger && (!timed_ || use_->per_flow); }

  // Gives the next packet its position, for a pattern that does not filter packets.
  void count(std::uint64_t counter, Time now) noexcept;
  // The same for a pattern that filters packets. Returns whether the packet must take the slow path.
  [[gnu::always_inline]] bool count(const Burst& burst, std::size_t index, Time now,
                                    bool& is_untracked) noexcept {
    current_ = nullptr;
    if ((passed_over_ >> index & 1U) != 0) return false;
    return table_ || rule != 0 ? count_by_headers(burst, index, now, is_untracked) : count_in(shared_, now);
  }
  // Marks the frames of a burst that the pattern cannot count. Called first, for a direction's own patterns.
  void prefilter(const Burst& burst) noexcept;
  // In a shard, makes a pattern that filters packets take its positions from `counters`, which must outlive
  // it.
  void share_positions(const PositionCounters::User& counters) noexcept {
    if (filters_packets_ && !timed_ && !use_->per_flow) counters_ = &counters;
  }
  // After prefilter(): claims positions for those of the frames in the mask that are sure to be counted. The
  // others claim theirs one by one.
  void claim(const PositionCounters::Claims& shared, std::uint64_t frames) noexcept;
  // Whether the latest packet started the pattern's clock. Calling this clears the flag.
  bool take_start() noexcept { return std::exchange(started_, false); }

  // The state that the latest packet belongs to; null if it was not counted.
  PatternState* current() const noexcept { return current_; }
  // The state that all packets share, unless the pattern is per_flow.
  PatternState& shared() noexcept { return shared_; }
  Level level_of(std::uint64_t value) const noexcept { return {value, id, use_->end_to_end}; }

  // For a pattern that does not filter packets: returns when it next acts, and updates next_level().
  FastPathWindow look_ahead(std::uint64_t counter, Time now) noexcept;
  std::uint64_t next_level() const noexcept { return next_level_; }

  // A jitter pattern may have a value for every packet. Where possible it writes the values on the fast path,
  // as random jitter does, so that no packet needs the slow path.
  bool can_give_jitter() const noexcept;
  void give_jitter(std::span<Arrival> frames, std::uint64_t counter) noexcept;

  void catch_up(std::uint64_t counter) noexcept;
  // Restarts the pattern, so that the packet after the first `counter` gets position 1.
  void rewind(std::uint64_t counter) noexcept;
  // Takes over the state of `earlier`, which must use the same Pattern in the same way.
  void take_over(PatternRun& earlier) noexcept;

  void miss_bit() noexcept { ++bits_missed_; }
  PatternResult result(std::uint64_t counter, Time end) const;

  // `id` and `rule` stay the same when other patterns or rules are added or removed.
  std::uint16_t id = 0;
  std::uint16_t rule = 0;
  bool gives_jitter = false;

 private:
  [[gnu::always_inline]] void step(PatternState& state, Time now) noexcept {
    if (timed_ && state.origin == never) [[unlikely]] {
      state.origin = now;
      started_ = !use_->per_flow;
    }
    state.position = timed_ ? state.position_at(now) : state.position + 1;
    furthest_ = std::max(furthest_, state.position);
    if (state.position > last_position_) ++after_end_;
    current_ = state.position == 0 ? nullptr : &state;
  }
  [[gnu::always_inline]] bool count_in(PatternState& state, Time now) noexcept {
    if (counters_ != nullptr) [[unlikely]] {
      use_claim();
    }
    step(state, now);
    if (started_ || current_ == nullptr) return started_;
    if (effect_ == Effect::trigger) return fires_on_packets() && state.cursor.hit() <= state.position;
    return has_levels_ ? state.level() != own_value : state.hit();
  }
  void use_claim() noexcept;
  bool count_by_headers(const Burst& burst, std::size_t index, Time now, bool& is_untracked) noexcept;

  const PatternUse* use_;
  Effect effect_;
  bool timed_;
  bool filters_packets_;
  bool has_levels_ = form_of(effect_) == Form::levels;
  bool started_ = false;
  std::uint16_t number_;
  std::uint64_t last_position_;
  std::uint64_t passed_over_ = 0;  // a mask of the frames in the latest burst that are not counted
  PatternState* current_ = nullptr;
  const PositionCounters::User* counters_ = nullptr;
  std::uint64_t claimed_ = 0;  // positions that are claimed and not yet used
  PatternState shared_;
  std::uint64_t seen_ = 0;  // the value of `counter` that the pattern has caught up with
  std::uint64_t next_level_ = own_value;
  std::optional<Classifier> match_;
  std::unique_ptr<FlowTable> table_;
  std::uint64_t furthest_ = 0;
  std::uint64_t after_end_ = 0;
  std::uint64_t overflow_ = 0;
  std::uint64_t bits_missed_ = 0;
};

// The last pattern of this effect that has hit the packet, or null.
inline const PatternRun* last_hit(const Packet& packet, Effect effect) noexcept {
  const PatternRun* last = nullptr;
  for (const PatternRun* const hit : packet.hits) last = hit->effect() == effect ? hit : last;
  return last;
}

}  // namespace linksmith::pipeline
