// Gathers a run's random decisions into patterns.
#pragma once

#include <compare>
#include <cstdint>
#include <map>

#include "link/events.h"
#include "link/pattern/pattern.h"

namespace linksmith::inline journal {

// Identifies one kind of decision by one rule of one direction. Event describes the fields.
struct Track {
  std::uint32_t direction;
  std::uint16_t rule;
  Effect effect;
  bool variant;

  auto operator<=>(const Track&) const = default;  // NOLINT(readability-implicit-bool-conversion)
};

using Tracks = std::map<Track, PatternBuilder>;

class Recorder final : public EventSink {
 public:
  void take(const Event& event, Bytes /*frame*/) noexcept override {
    if (lost_ != 0 || taken_ == most_pattern_hits) {
      ++lost_;
      return;
    }
    ++taken_;
    const Track track{event.direction, event.rule, event.effect, event.variant};
    tracks_.try_emplace(track, PatternHeader{.effect = event.effect, .length = longest_pattern})
        .first->second.hit(event.position, event.value);
  }

  Tracks& tracks() noexcept { return tracks_; }
  std::uint64_t taken() const noexcept { return taken_; }
  std::uint64_t lost() const noexcept { return lost_; }

 private:
  Tracks tracks_;
  std::uint64_t taken_ = 0;
  std::uint64_t lost_ = 0;
};

}  // namespace linksmith::inline journal
