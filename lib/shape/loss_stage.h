// Loses packets by position: where a pattern says so, and at random.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "base/draw.h"
#include "pattern/pattern.h"
#include "shape/settings.h"

namespace linksmith {

class LossStage {
 public:
  explicit LossStage(const DirectionSettings& settings)
      : chance_(settings.loss), draws_(settings.draws.named("loss")), patterns_(settings.patterns) {
    for (const auto& pattern : patterns_) hits_.add(*pattern);
  }

  bool active() const noexcept { return chance_.possible() || !hits_.empty(); }

  // Must see every position, in order.
  bool pattern_hits(std::uint64_t position) noexcept {
    if (position != hits_.hit()) return false;
    hits_.advance();
    return true;
  }

  bool chance_hits(std::uint64_t position) const noexcept {
    return chance_.possible() && chance_.happens(draws_.at(position));
  }

 private:
  Chance chance_;
  DrawStream draws_;
  PatternUnion hits_;
  std::vector<std::shared_ptr<const Pattern>> patterns_;
};

}  // namespace linksmith
