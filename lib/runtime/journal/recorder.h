// Gathers a run's random decisions into patterns.
#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <map>
#include <vector>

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
    const bool is_unsorted = event.effect == Effect::jitter && event.variant;
    const Track track{event.direction, event.rule, event.effect, event.variant && !is_unsorted};
    PatternBuilder& builder =
        tracks_.try_emplace(track, PatternHeader{.effect = event.effect, .length = longest_pattern})
            .first->second;
    is_unsorted ? unsorted_[track].push_back({event.position, event.value})
                : builder.hit(event.position, event.value);
  }

  Tracks tracks() const& { return with_unsorted(tracks_); }
  Tracks tracks() && { return with_unsorted(std::move(tracks_)); }
  std::uint64_t taken() const noexcept { return taken_; }
  std::uint64_t lost() const noexcept { return lost_; }

 private:
  struct Hit {
    std::uint64_t position;
    std::uint64_t value;
  };

  // A duplicate has the position of its original.
  Tracks with_unsorted(Tracks tracks) const {
    for (auto [track, hits] : unsorted_) {
      std::ranges::stable_sort(hits, {}, &Hit::position);
      PatternBuilder& builder = tracks.at(track);
      std::uint64_t value = jitter_value({});
      for (const Hit hit : hits) {
        if (hit.position > builder.last_hit() && std::exchange(value, hit.value) != hit.value)
          builder.hit(hit.position, hit.value);
      }
      if (builder.last_hit() == 0) tracks.erase(track);
    }
    return tracks;
  }

  Tracks tracks_;
  std::map<Track, std::vector<Hit>> unsorted_;
  std::uint64_t taken_ = 0;
  std::uint64_t lost_ = 0;
};

}  // namespace linksmith::inline journal
