#include "topology/legs.h"

#include <cmath>

#include "topology/keys.h"

namespace linksmith {

std::array<Change, 2> split_over_legs(const Change& change) {
  std::array legs{change, change};
  Conditions& up = legs[0].values;
  Conditions& down = legs[1].values;
  down.delay /= 2;
  up.delay -= down.delay;
  if (up.loss.independent()) {
    up.loss.share = down.loss.share = {1 - std::sqrt(1 - up.loss.share.fraction)};
  } else {
    down.loss = {};
  }
  for (const std::string_view once :
       {"jitter", "distribution", "jitter_correlation", "duplicate", "corrupt", "reorder"})
    link_key(once).copy(down, {});
  return legs;
}

std::array<Shaping, 2> split_over_legs(const Shaping& shaping) {
  std::array legs{shaping, shaping};
  const std::array<Change, 2> keys = split_over_legs(change_to(shaping));
  for (std::size_t side = 0; side < legs.size(); ++side) {
    keys[side].apply_to(legs[side]);
    for (FlowRule& rule : legs[side].flows) rule.change = split_over_legs(rule.change)[side];
  }
  // A rate is that of both legs, also where a pattern gives it.
  const auto happens_once = [](const PatternUse& use) { return use.effect() != Effect::rate; };
  std::erase_if(legs[1].patterns, happens_once);
  for (FlowRule& rule : legs[1].flows) std::erase_if(rule.patterns, happens_once);
  return legs;
}

}  // namespace linksmith
