// A Bernoulli process that selects a share of packets, with an optional correlation between successive ones.
#pragma once

#include "link/effects/values.h"
#include "link/pattern/loss_model.h"

namespace linksmith::effects {

// A `Process` for pipeline::LookAhead.
class BernoulliProcess {
 public:
  explicit BernoulliProcess(DrawStream draws = {}) noexcept : draws_(draws) {}

  void use(Odds odds) noexcept {
    share_ = Chance(odds.share);
    correlation_ = Chance(odds.correlation);
  }

  bool on() const noexcept { return share_.possible(); }
  bool hits(std::uint64_t position) noexcept { return share_.happens(draws_.at(position, correlation_)); }

 private:
  CorrelatedDraws draws_;
  Chance share_;
  Chance correlation_;
};

}  // namespace linksmith::effects
