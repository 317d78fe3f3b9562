// Loses packets by position: where a pattern says so, and at random.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "base/draw.h"
#include "pattern/pattern.h"
#include "shape/accounts.h"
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
  std::optional<Drop> judge(std::uint64_t position) noexcept {
    if (position == hits_.hit()) [[unlikely]] {
      hits_.advance();
      return Drop::pattern;
    }
    if (chance_.possible() && chance_.happens(draws_.at(position))) return Drop::loss;
    return std::nullopt;
  }

 private:
  Chance chance_;
  DrawStream draws_;
  PatternUnion hits_;
  std::vector<std::shared_ptr<const Pattern>> patterns_;
};

}  // namespace linksmith
