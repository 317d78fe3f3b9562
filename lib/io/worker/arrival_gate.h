// Makes the shards of a direction admit frames in the order of the NIC's timestamps. Without it, the frames
// that waited out a pause of one worker would join the link's queue behind those that the others took
// meanwhile. A shard therefore holds a burst back until the others have reached its times, which the link's
// delay leaves room for.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "link/frame_store.h"
#include "link/pipeline/watermarks.h"

namespace linksmith::inline worker {

// `ArrivalOf` gives a frame's arrival time. The times must never decrease.
template <class Frame, class ArrivalOf>
class ArrivalGate : Immovable {
 public:
  ArrivalGate(pipeline::Watermarks& marks, ArrivalOf arrival_of)
      : marks_(marks), shard_(marks.join()), arrival_of_(arrival_of) {}

  // Frames wait for at most half of the link's delay, so that they still leave in time.
  void set_least_delay(Duration delay) noexcept { patience_ = std::min(delay / 2, longest_wait); }

  std::span<Frame> held() const noexcept { return held_; }
  // Call only while nothing is held.
  void hold(std::span<const Frame> frames) noexcept {
    held_ = {room_.begin(), std::ranges::copy(frames, room_.begin()).out};
    is_busy_ = frames.size() >= full_burst;
    if (frames.empty()) return;
    const auto span = arrival_of_(frames.back()) - arrival_of_(frames.front());
    ring_lasts_ = is_busy_ ? span * (ring_room / std::ssize(frames)) : longest_wait;
  }

  // Returns the held frames that may be admitted now.
  std::span<Frame> take(Time now) noexcept {
    const Time overdue = now - std::min(patience_, ring_lasts_);
    const auto may_pass = [&](Frame frame) {
      const Time arrival = arrival_of_(frame);
      return arrival <= overdue || arrival - (is_busy_ ? busy_slack : Duration()) <= others_;
    };
    if (!held_.empty() && !may_pass(held_.back())) others_ = earliest_of_others();
    const std::span taken(held_.begin(), std::ranges::partition_point(held_, may_pass));
    held_ = held_.subspan(taken.size());
    return taken;
  }

  // For how long other shards may have been admitting later frames than this one.
  Duration overtaken_for(Frame frame, Time now) const noexcept {
    return now - std::min(patience_, ring_lasts_) - arrival_of_(frame);
  }

  // Call after the taken frames have been admitted. `polled_until` is the time up to which the port has been
  // read. Returns the time up to which every frame has been admitted.
  Time publish(Time polled_until) noexcept {
    const Time until = held_.empty() ? polled_until : arrival_of_(held_.front());
    if (until > published_) marks_.publish(shard_, published_ = until);
    return published_;
  }

 private:
  static constexpr Duration longest_wait = std::chrono::microseconds(250);
  // Taking turns frame by frame would be too slow for a shard that has a backlog. It may lead by this much.
  static constexpr Duration busy_slack = std::chrono::microseconds(2);
  static constexpr std::size_t full_burst = 32;
  static constexpr std::ptrdiff_t ring_room = 2048;  // half of a NIC's RX ring, which fills during the wait

  Time earliest_of_others() const noexcept {
    const Time earliest = marks_.earliest_except(shard_);
    return earliest == never ? arrival_of_(held_.back()) : earliest;
  }

  pipeline::Watermarks& marks_;
  std::size_t shard_;
  ArrivalOf arrival_of_;
  Duration patience_{};
  Duration ring_lasts_ = longest_wait;  // at the rate of the held burst
  bool is_busy_ = false;
  Time others_{};  // they had all come this far, when last looked at
  Time published_{};
  std::span<Frame> held_;
  std::array<Frame, burst_size> room_{};
};

}  // namespace linksmith::inline worker
