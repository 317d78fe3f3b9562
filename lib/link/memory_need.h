// How much a direction can come to hold, with the largest values that its keys, patterns and triggers give.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "link/settings.h"

namespace linksmith::inline link {

class Envelope {
 public:
  // Of a default queue: all that it holds if memory allows, or only what it is sure to.
  enum class DefaultQueue : std::uint8_t { whole, sure_part };

  explicit Envelope(const DirectionSettings& settings, DefaultQueue default_queue = DefaultQueue::whole);

  struct QueueNeeds {
    bool holds_back = false;
    bool has_slots = false;
    bool reorders = false;
    std::uint64_t frames = 0;  // at most
  };
  // What a pipeline sets up in advance.
  struct Provisions {
    std::uint64_t bounded_need;  // the memory for those of its queues that have a rate, with their delays
    Duration longest_stay;
    std::uint64_t frames;
    bool keeps_meta;                 // beside every frame
    std::vector<QueueNeeds> queues;  // the direction's, and then those of its rules
  };
  Provisions provisions() &&;

  // From leaving the rate stage to leaving the link.
  Duration longest_stay() const noexcept { return longest_stay_; }
  // Of the direction's own queue; no limit if it can come to have none.
  BitRate top_rate() const noexcept {
    return queues_.front().unlimited ? BitRate{} : queues_.front().widest.rate;
  }
  // Whether its jitter can come to drift, or is a recording of such.
  bool drifts() const noexcept { return drifts_; }
  // What its patterns' tables of connections take, in bytes.
  std::uint64_t tables() const noexcept { return tables_; }

  // The most frames of this length that it holds at once. Nothing where no rate bounds the delay line.
  std::optional<std::uint64_t> frames_held(std::uint32_t length) const;
  // The chunk memory that is enough for frames of any one length up to `longest`, if all were packed.
  std::optional<std::uint64_t> memory_need(std::uint32_t longest) const;

 private:
  // The worst that a queue and its rate can be.
  struct Bounds {
    bool unlimited = false;
    Conditions widest{};
    std::vector<std::optional<QueueSize>> queues{};
    std::vector<std::pair<std::int32_t, effects::Cells>> charges{};  // overheads and cells
    bool stalls = false;
    bool drops_queued = false;
    std::size_t rank = 0;
    QueueNeeds needs{};
  };

  std::optional<std::uint64_t> frames_held(const Bounds& bounds, std::uint32_t length) const;
  void add_keys(const Conditions& keys, Bounds& bounds, bool owns_queue, bool rate_is_overridden);
  void add_pattern(const PatternUse& use, Bounds& bounds);

  DefaultQueue default_queue_;
  std::vector<Bounds> queues_;
  std::size_t queue_count_ = 1;
  bool has_meta_ = false;  // beside some frames
  bool keeps_meta_;        // beside all
  bool is_logged_;
  bool is_recorded_;
  std::uint64_t tables_ = 0;
  // The parts of a stay, each at its longest.
  Duration delay_{};
  Duration jitter_{};
  std::set<const Distribution*> distributions_;
  Duration placed_jitter_{};
  Duration timeout_{};
  Duration hold_{};
  bool holds_back_ = false;
  bool drifts_ = false;
  Duration longest_stay_{};
};

}  // namespace linksmith::inline link
