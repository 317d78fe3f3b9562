// The random decisions of one flow rule. Each depends only on the seed, the effect and the position.
#pragma once

#include <cstdint>

#include "base/draw.h"
#include "pattern/effect.h"
#include "shape/conditions.h"

namespace linksmith {

class RandomEffects {
 public:
  struct Draws {
    bool lost = false;
    bool duplicated = false;
    bool corrupted = false;  // or, with a bit error rate, may be
    bool reordered = false;
    Duration jitter{};
  };

  explicit RandomEffects(DrawStream draws) noexcept;

  // `conditions` must last until the next call.
  void use(const Conditions& conditions) noexcept;

  // Must see every position, in order.
  Draws at(std::uint64_t position) noexcept;

  // For a loss rate that a pattern gives.
  bool loses_at_rate(std::uint64_t position, std::uint64_t parts) const noexcept {
    return Chance({static_cast<double>(parts) / certain_loss}).happens(loss_draws_.at(position));
  }
  std::uint64_t aqm_draw(std::uint64_t position) const noexcept { return aqm_.at(position); }

  // Calls `flip` with each damaged bit of a packet that at() found corrupted, in rising order.
  template <class Flip>
  void for_each_flip(std::uint64_t position, std::uint64_t bits, Flip flip) const noexcept {
    if (bits == 0) return;
    if (conditions_->corrupt.bit_error_rate == 0) return flip(bit_.below(bits, position));
    const DrawStream gaps(bit_.at(position), {});
    for (std::uint64_t bit = 0, draw = 1; (bit += sound_bits(gaps.at(draw), bits - bit)) < bits; ++draw)
      flip(bit++);
  }

 private:
  struct Coin {
    explicit Coin(DrawStream stream) noexcept : draws(stream) {}
    void use(Odds odds) noexcept {
      share = Chance(odds.share);
      correlation = Chance(odds.correlation);
    }
    bool toss(std::uint64_t position) noexcept {
      return share.possible() && share.happens(draws.at(position, correlation));
    }

    CorrelatedDraws draws;
    Chance share;
    Chance correlation;
  };

  // How many bits come before the next error; at least `most` if there is none within them.
  std::uint64_t sound_bits(std::uint64_t draw, std::uint64_t most) const noexcept;

  const Conditions* conditions_ = nullptr;
  DrawStream loss_draws_;
  LossProcess loss_;
  Coin duplicate_;
  Coin corrupt_;
  Coin reorder_;
  CorrelatedDraws jitter_;
  Chance jitter_correlation_;
  DrawStream bit_;
  DrawStream aqm_;
  std::uint64_t since_reordered_ = 0;
};

}  // namespace linksmith
