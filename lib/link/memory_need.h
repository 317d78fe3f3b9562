// Worst-case bounds on a direction's delay, rate and memory, over all the values that its keys, patterns and
// triggers can set.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "link/settings.h"

namespace linksmith::inline link {

class WorstCase {
 public:
  // How to count a default queue: at its full size, or only the part that is guaranteed when memory is short.
  enum class DefaultQueue : std::uint8_t { whole, guaranteed_part };

  explicit WorstCase(const DirectionSettings& settings, DefaultQueue default_queue = DefaultQueue::whole);

  struct QueueNeeds {
    bool holds_back = false;
    bool has_slots = false;
    bool reorders = false;
    bool is_bounded = false;  // by the rate of a queue above it, or of a trunk
    bool needs_node = false;  // a ClassNode, even if it shares no rate
    bool has_many_queues = false;
    std::size_t discipline_memory = 0;
    std::uint64_t frames = 0;  // the most frames held at once
  };
  // What a pipeline allocates in advance.
  struct Preallocation {
    std::uint64_t bounded_need;  // bytes for the rate-limited queues and their delay lines
    Duration longest_latency;
    std::uint64_t frames;
    bool keeps_meta;                   // every frame needs a PacketMeta
    std::vector<QueueNeeds> queues;    // the direction's queue, then those of its rules
    std::vector<bool> has_background;  // by the rules' numbers
  };
  Preallocation preallocation() &&;

  // The longest time from leaving the rate stage to leaving the link.
  Duration longest_latency() const noexcept { return longest_latency_; }
  // The highest rate of the direction's own queue; unlimited if the queue can ever be without a rate.
  BitRate top_rate() const noexcept {
    return queues_.front().unlimited ? BitRate{} : queues_.front().widest.rate;
  }
  // Whether the jitter can ever drift (see JitterDrift), or replays a recording of drifting jitter.
  bool drifts() const noexcept { return drifts_; }
  // The size of the patterns' connection tables, in bytes.
  std::uint64_t tables() const noexcept { return tables_; }

  // The most frames of this length that the direction holds at once; nullopt if no rate bounds the delay
  // line.
  std::optional<std::uint64_t> frames_held(std::uint32_t length) const;
  // The pool bytes that suffice for frames of any one length up to `longest`, if all are copied into records.
  std::optional<std::uint64_t> memory_need(std::uint32_t longest) const;

 private:
  // The worst case of one queue and its rate.
  struct Bounds {
    bool unlimited = false;
    Conditions widest{};
    std::vector<std::optional<QueueSize>> queues{};
    std::vector<std::pair<std::int32_t, effects::Cells>> charges{};  // overheads and cells
    bool is_limited = false;         // it, or a queue above it, can have a rate
    bool is_always_bounded = false;  // a queue above it always has a rate, and has counted the delay line
    bool stalls = false;
    bool drops_queued = false;
    std::size_t rank = 0;
    QueueNeeds needs{};
  };

  std::optional<std::uint64_t> frames_held(const Bounds& bounds, std::uint32_t length,
                                           bool with_shared_delay) const;
  void add_keys(const Conditions& keys, Bounds& bounds, bool owns_queue, bool rate_is_overridden);
  void add_rule(const FlowRule* rule, std::span<const Conditions> states,
                std::span<const PatternUse> patterns, Bounds& bounds, bool owns_queue);
  void add_pattern(const PatternUse& use, Bounds& bounds);

  DefaultQueue default_queue_;
  std::vector<Bounds> queues_;
  std::size_t queue_count_ = 1;
  std::vector<bool> has_background_;
  bool has_meta_ = false;  // some frames need a PacketMeta
  bool keeps_meta_;        // every frame does
  bool is_logged_;
  bool is_recorded_;
  std::uint64_t tables_ = 0;
  // The maximum of each component of the delay.
  Duration delay_{};
  Duration jitter_{};
  std::set<const Distribution*> distributions_;
  Duration placed_jitter_{};
  Duration timeout_{};
  Duration hold_{};
  bool holds_back_ = false;
  bool drifts_ = false;
  Duration longest_latency_{};
};

}  // namespace linksmith::inline link
