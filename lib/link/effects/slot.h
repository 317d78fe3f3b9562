// Gathers frames into slots, as shared media such as Wi-Fi and cable do.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "core/draw.h"
#include "link/effects/values.h"

namespace linksmith::pipeline {
class Reporter;
class PatternRun;
}  // namespace linksmith::pipeline

namespace linksmith::effects {

struct Slots {
  // The time between slots: uniform on [gap, gap + spread], or gap +- spread if there is a distribution.
  Duration gap{};
  Duration spread{};
  std::shared_ptr<const Distribution> distribution{};
  std::uint64_t packets = unbounded;
  std::uint64_t bytes = unbounded;

  bool on() const noexcept { return gap + spread > Duration::zero(); }
};

class SlotStage {
 public:
  // `slots` refers to the live keys of the rule with id `rule`, so changes take effect at once.
  SlotStage(const Slots& slots, std::uint16_t rule, DrawStream draws, const pipeline::Reporter& reporter)
      : slots_(slots), rule_(rule), draws_(draws.named("slot")), reporter_(reporter) {}

  void add(pipeline::PatternRun& pattern) { patterns_.push_back(&pattern); }
  void forget_patterns() noexcept { patterns_.clear(); }

  Time latest() const noexcept { return time_; }
  // An upper bound on the departure of frames that are due by `due`, if there are at most `frames` of them.
  Time latest_for(Time due, std::uint64_t frames) const noexcept;
  // Restarts with a new random stream.
  void restart(DrawStream draws) noexcept {
    draws_ = draws.named("slot");
    rewind();
  }
  // Restarts the sequence of gaps.
  void rewind() noexcept { number_ = 0; }

  // Returns the departure time of a frame that is due at `due`, which must never decrease. A slot opens one
  // gap after the previous one; if no frame is due by then, the gap counts from when one is. The frame that
  // exhausts a slot's packet or byte limit is still sent in that slot.
  Time place(Time due, std::uint32_t length) noexcept {
    if (!slots_.on()) return std::max(due, time_);
    if (number_ == 0 || !join(due, length)) open_slot(due, length);
    return time_;
  }
  // After place(): adds a later frame to the same slot if it fits, and returns whether it did.
  bool join(Time due, std::uint32_t length) noexcept {
    if (due > time_ || frames_ >= slots_.packets || bytes_ >= slots_.bytes || !slots_.on()) return false;
    ++frames_;
    bytes_ += length;
    return true;
  }
  // Whether the slots leave frames that are due at or after `due` undelayed.
  bool is_off_from(Time due) const noexcept { return !slots_.on() && due >= time_; }

 private:
  void open_slot(Time due, std::uint32_t length) noexcept;

  const Slots& slots_;
  std::uint16_t rule_;
  DrawStream draws_;
  const pipeline::Reporter& reporter_;
  std::vector<pipeline::PatternRun*> patterns_;
  std::uint64_t number_ = 0;
  Time time_{};
  std::uint64_t frames_ = 0;
  std::uint64_t bytes_ = 0;
  bool random_ = false;
};

}  // namespace linksmith::effects
