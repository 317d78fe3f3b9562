// Gathers frames into slots, as shared media such as Wi-Fi and cable do.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "shape/flow_class.h"
#include "shape/ledger.h"

namespace linksmith {

class SlotStage {
 public:
  // `owner` is the class whose keys and patterns the slots follow.
  SlotStage(const FlowClass& owner, DrawStream draws, const Ledger& ledger)
      : owner_(owner), draws_(draws.named("slot")), ledger_(ledger) {}

  void add(PatternRun& pattern) { patterns_.push_back(&pattern); }

  Time latest() const noexcept { return time_; }
  // The next gap is the first again.
  void rewind() noexcept { number_ = 0; }

  // When a frame leaves that is due at `due`, which never falls. A slot comes one gap after the last; if
  // nothing is due by then, the gap counts from when something is. The frame that spends a budget still goes.
  Time place(Time due, std::uint32_t length) noexcept {
    const Slots& slots = owner_.conditions.slot;
    if (!slots.on()) return std::max(due, time_);
    if (number_ == 0 || due > time_ || frames_ >= slots.packets || bytes_ >= slots.bytes) {
      const Duration gap = next_gap(slots);
      time_ = number_ > 1 && time_ + gap >= due ? time_ + gap : std::max(due + gap, time_);
      frames_ = bytes_ = 0;
    }
    ++frames_;
    bytes_ += length;
    return time_;
  }

 private:
  Duration next_gap(const Slots& slots) noexcept {
    ++number_;
    const auto spread = static_cast<std::uint64_t>(slots.spread.count());
    Duration gap =
        slots.gap + (slots.distribution ? slots.distribution->offset(draws_.at(number_), slots.spread)
                                        : Duration(draws_.below(spread + 1, number_)));
    gap = std::max(gap, Duration::zero());
    for (PatternRun* const pattern : patterns_) {
      pattern->shared().position = number_;
      if (const std::uint64_t level = pattern->shared().level(); level != own_value) gap = Duration(level);
    }
    // Once one gap is recorded, so must every other be: the last would hold.
    random_ = random_ || spread != 0;
    if (random_)
      ledger_.decided(Effect::slot, owner_.number, number_, static_cast<std::uint64_t>(gap.count()));
    return gap;
  }

  const FlowClass& owner_;
  DrawStream draws_;
  const Ledger& ledger_;
  std::vector<PatternRun*> patterns_;
  std::uint64_t number_ = 0;
  Time time_{};
  std::uint64_t frames_ = 0;
  std::uint64_t bytes_ = 0;
  bool random_ = false;
};

}  // namespace linksmith
