#include "shape/random_effects.h"

#include <array>
#include <bit>

namespace linksmith {

RandomEffects::RandomEffects(DrawStream draws) noexcept
    : loss_draws_(draws.named("loss")),
      loss_(loss_draws_),
      duplicate_(draws.named("duplicate")),
      corrupt_(draws.named("corrupt")),
      reorder_(draws.named("reorder")),
      jitter_(draws.named("jitter")),
      bit_(draws.named("bit")),
      aqm_(draws.named("aqm")) {}

void RandomEffects::use(const Conditions& conditions) noexcept {
  conditions_ = &conditions;
  loss_.use(conditions.loss);
  duplicate_.use(conditions.duplicate);
  corrupt_.use(conditions.corrupt.odds);
  reorder_.use(conditions.reorder.odds);
  jitter_correlation_ = Chance(conditions.jitter_correlation);
}

RandomEffects::Draws RandomEffects::at(std::uint64_t position) noexcept {
  const Conditions& conditions = *conditions_;
  Draws draws{loss_.loses(position), duplicate_.toss(position),
              corrupt_.toss(position) || conditions.corrupt.bit_error_rate > 0};
  ++since_reordered_;
  draws.reordered = reorder_.toss(position) && since_reordered_ >= conditions.reorder.gap;
  if (draws.reordered) since_reordered_ = 0;
  if (conditions.jitter == Duration::zero()) return draws;
  const std::uint64_t draw = jitter_.at(position, jitter_correlation_);
  const std::uint64_t choices = 2 * static_cast<std::uint64_t>(conditions.jitter.count()) + 1;
  draws.jitter =
      conditions.distribution
          ? conditions.distribution->offset(draw, conditions.jitter)
          : Duration(static_cast<std::int64_t>((Wide{draw >> 32U} * choices) >> 32U)) - conditions.jitter;
  return draws;
}

// Inverts the geometric distribution by halving. That needs only sums and products, which unlike a logarithm
// come out the same on every machine.
std::uint64_t RandomEffects::sound_bits(std::uint64_t draw, std::uint64_t most) const noexcept {
  const double rate = conditions_->corrupt.bit_error_rate;
  const double share = static_cast<double>(draw >> 11U) * 0x1p-53;
  if (share >= rate * static_cast<double>(most)) return most;
  // The chance of an error within 2^n bits.
  std::array<double, 32> within{rate};
  const auto levels = static_cast<std::size_t>(std::bit_width(most));
  for (std::size_t n = 1; n < levels; ++n) within[n] = within[n - 1] * (2 - within[n - 1]);
  std::uint64_t bits = 0;
  double passed = 0;
  for (std::size_t n = levels; n-- > 0;) {
    const double further = passed + within[n] * (1 - passed);
    if (further > share) continue;
    passed = further;
    bits += std::uint64_t{1} << n;
  }
  return bits;
}

}  // namespace linksmith
