// Gathers frames into slots, as shared media such as Wi-Fi and cable do.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "core/draw.h"
#include "link/effects/values.h"

namespace linksmith::pipeline {
class Ledger;
class PatternRun;
}  // namespace linksmith::pipeline

namespace linksmith::effects {

struct Slots {
  // From one slot to the next: uniform on [gap, gap + spread], or with a distribution, gap +- spread.
  Duration gap{};
  Duration spread{};
  std::shared_ptr<const Distribution> distribution{};
  std::uint64_t packets = unbounded;
  std::uint64_t bytes = unbounded;

  bool on() const noexcept { return gap + spread > Duration::zero(); }
};

class SlotStage {
 public:
  // `slots` are the keys of that rule, as they change.
  SlotStage(const Slots& slots, std::uint16_t rule, DrawStream draws, const pipeline::Ledger& ledger)
      : slots_(slots), rule_(rule), draws_(draws.named("slot")), ledger_(ledger) {}

  void add(pipeline::PatternRun& pattern) { patterns_.push_back(&pattern); }
  void forget_patterns() noexcept { patterns_.clear(); }

  Time latest() const noexcept { return time_; }
  // No frame that is due by then leaves later than this, if there are so many at most.
  Time latest_for(Time due, std::uint64_t frames) const noexcept;
  // With another seed.
  void restart(DrawStream draws) noexcept {
    draws_ = draws.named("slot");
    rewind();
  }
  // The next gap is the first again.
  void rewind() noexcept { number_ = 0; }

  // When a frame leaves that is due at `due`, which never falls. A slot comes one gap after the last; if
  // nothing is due by then, the gap counts from when something is. The frame that spends a budget still goes.
  Time place(Time due, std::uint32_t length) noexcept {
    if (!slots_.on()) return std::max(due, time_);
    if (number_ == 0 || !join(due, length)) open_slot(due, length);
    return time_;
  }
  // After that, for a later frame: whether it leaves at the same time.
  bool join(Time due, std::uint32_t length) noexcept {
    if (due > time_ || frames_ >= slots_.packets || bytes_ >= slots_.bytes || !slots_.on()) return false;
    ++frames_;
    bytes_ += length;
    return true;
  }
  // Whether frames that are due from then on keep their times.
  bool is_off_from(Time due) const noexcept { return !slots_.on() && due >= time_; }

 private:
  void open_slot(Time due, std::uint32_t length) noexcept;

  const Slots& slots_;
  std::uint16_t rule_;
  DrawStream draws_;
  const pipeline::Ledger& ledger_;
  std::vector<pipeline::PatternRun*> patterns_;
  std::uint64_t number_ = 0;
  Time time_{};
  std::uint64_t frames_ = 0;
  std::uint64_t bytes_ = 0;
  bool random_ = false;
};

}  // namespace linksmith::effects
