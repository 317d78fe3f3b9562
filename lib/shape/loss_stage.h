// On the plain path, loses packets by position: where a pattern says so, and at random.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/draw.h"
#include "pattern/cursor.h"
#include "shape/pattern_result.h"
#include "shape/settings.h"

namespace linksmith {

class LossStage {
 public:
  explicit LossStage(const DirectionSettings& settings)
      : chance_(settings.shaping.loss.share),
        draws_(settings.draws.named("").named("loss")),
        patterns_(settings.shaping.patterns) {
    rewind();
  }

  void set_chance(Probability share) noexcept { chance_ = Chance(share); }

  void rewind() {
    hits_ = {};
    for (const PatternUse& use : patterns_) hits_.add(*use.pattern, use.end);
  }

  bool active() const noexcept { return chance_.possible() || !hits_.empty(); }

  bool draws() const noexcept { return chance_.possible(); }
  std::uint64_t next_pattern_hit() const noexcept { return hits_.hit(); }

  // Must see every position that it hits, in order.
  bool pattern_hits(std::uint64_t position) noexcept {
    if (position != hits_.hit()) return false;
    hits_.advance();
    return true;
  }

  bool chance_hits(std::uint64_t position) const noexcept {
    return chance_.possible() && chance_.happens(draws_.at(position));
  }

  bool loses(std::uint64_t draw) const noexcept { return chance_.happens(draw); }

  std::vector<PatternResult> results(std::uint64_t reached) const {
    std::vector<PatternResult> all;
    all.reserve(patterns_.size());
    for (const PatternUse& use : patterns_) all.push_back(result_of(use, reached));
    return all;
  }

 private:
  Chance chance_;
  DrawStream draws_;
  PatternUnion hits_;
  std::span<const PatternUse> patterns_;
};

}  // namespace linksmith
