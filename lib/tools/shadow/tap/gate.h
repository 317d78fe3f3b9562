// A gate is a shadow's tap on one direction: it mirrors frames, and holds them while machines are cloned.
// Held frames stay in the delay line, so the queue and the rate limiter are unaffected. A hold ends by itself
// at its time or memory limit, even if the thread that requested it has died.
#pragma once

#include <algorithm>
#include <string_view>

#include "tools/shadow/tap/mirror.h"

namespace linksmith::shadow::inline tap {

struct HoldLimits {
  Duration longest;
  std::uint64_t room;  // how many frames the receiver can take in one burst
};

struct HoldFigures {
  enum class Bound : std::uint8_t { none, time, memory };

  std::uint64_t frames = 0;  // frames that left late because of a hold
  Duration longest{};
  Bound reached = Bound::none;
};

// Only the direction's worker may use a gate.
class Gate final : public FrameTap {
 public:
  // The bytes mirrored of a frame that a function sends, which are enough to recognise it later.
  static constexpr std::size_t head_size = 192;

  // For a direction that leaves a function, leads to one, or both.
  Gate(MirrorWriter& mirror, std::uint32_t direction, bool leaves, bool reaches) noexcept
      : mirror_(mirror), direction_(direction), leaves_(leaves), reaches_(reaches) {}

  // In hold(), release() and holds(), `received` is the direction's count of received frames.
  void hold(Time now, std::uint64_t received, const HoldLimits& limits) noexcept {
    if (since_ != never || figures_.reached != HoldFigures::Bound::none) return;
    since_ = now;
    limits_ = limits;
    received_before_ = received;
  }

  void release(Time now, std::uint64_t received) noexcept {
    if (since_ == never) return;
    figures_.longest = std::max(figures_.longest, now - since_);
    held_from_ = std::exchange(since_, never);
    released_ = now;
    backlog_ = received - received_before_;
    sent_since_ = 0;
    paced_until_ = backlog_ > limits_.room ? now + 5 * (now - held_from_) : Time{};
  }

  bool may_hold(Time now) const noexcept override { return since_ != never || now < paced_until_; }

  // Whether frames that are due must wait; called only if may_hold(). A backlog larger than `room` is paced
  // out at 1.25 times its arrival rate, and so is cleared after four times the length of the hold.
  bool holds(Time now, std::uint64_t received, bool memory_is_short) noexcept override {
    using enum HoldFigures::Bound;
    if (since_ != never) {
      figures_.reached = now >= since_ + limits_.longest ? time : memory_is_short ? memory : none;
      if (figures_.reached == none) return true;
      release(now, received);
    }
    if (now >= paced_until_) return false;
    const double share = 1.25 * to_seconds(now - released_) / to_seconds(released_ - held_from_);
    return static_cast<double>(sent_since_) >=
           static_cast<double>(limits_.room) + share * static_cast<double>(backlog_);
  }

  void on_arrival(std::span<const TappedFrame> frames, Time arrival) noexcept override {
    if (leaves_) mirror_.write(frames, arrival, direction_, false, head_size);
  }

  void on_departure(std::span<const TappedFrame> frames, std::span<Time> deadlines,
                    Time now) noexcept override {
    if (!reaches_ || frames.empty()) return;
    mirror_.write(frames, now, direction_, true, 0xffff);
    sent_since_ += frames.size();
    const Time excused = now < paced_until_ ? now - check_interval : released_;
    for (std::size_t i = 0; i < deadlines.size() && deadlines[i] < excused; ++i) {
      deadlines[i] = excused - std::max(held_from_ - deadlines[i], Duration::zero());
      ++figures_.frames;
    }
  }

  const HoldFigures& figures() const noexcept { return figures_; }

 private:
  MirrorWriter& mirror_;
  std::uint32_t direction_;
  bool leaves_;
  bool reaches_;
  Time since_ = never;
  HoldLimits limits_{};
  std::uint64_t received_before_ = 0;
  Time held_from_{};
  Time released_{};
  Time paced_until_{};
  std::uint64_t backlog_ = 0;
  std::uint64_t sent_since_ = 0;
  HoldFigures figures_;
};

}  // namespace linksmith::shadow::inline tap
