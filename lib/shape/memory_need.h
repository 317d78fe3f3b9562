// How much a direction can come to hold, with the largest values that its keys, patterns and triggers give.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "shape/settings.h"

namespace linksmith {

class Envelope {
 public:
  // Of a default queue: all that it holds if memory allows, or only what it is sure to.
  enum class DefaultQueue : std::uint8_t { whole, sure_part };

  explicit Envelope(const DirectionSettings& settings, DefaultQueue default_queue = DefaultQueue::whole);

  // The memory for those of its queues that have a rate, with their delays.
  std::uint64_t bounded_need() &&;

  // From leaving the rate stage to leaving the link.
  Duration longest_stay() const noexcept { return longest_stay_; }
  // Of the direction's own queue; no limit if it can come to have none.
  BitRate top_rate() const noexcept {
    return pipes_.front().unlimited ? BitRate{} : pipes_.front().widest.rate;
  }
  // Whether a packet can be made to wait for followers.
  bool holds_back() const noexcept { return holds_back_; }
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
    std::vector<std::pair<std::int32_t, Cells>> charges{};  // overheads and cells
    bool stalls = false;
    bool has_slots = false;
  };

  void add_keys(const Conditions& keys, Bounds& bounds, bool owns_queue, bool rate_is_overridden);
  void add_pattern(const PatternUse& use, Bounds& bounds);

  DefaultQueue default_queue_;
  std::vector<Bounds> pipes_;
  std::size_t logs_;
  std::size_t ticket_size_;
  std::uint64_t tables_ = 0;
  // The parts of a stay, each at its longest.
  Duration delay_{};
  Duration jitter_{};
  std::set<const Distribution*> distributions_;
  Duration placed_jitter_{};
  Duration timeout_{};
  Duration slot_{};
  bool holds_back_ = false;
  bool drifts_ = false;
  Duration longest_stay_{};
};

}  // namespace linksmith
