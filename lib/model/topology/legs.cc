#include "model/topology/legs.h"

#include <algorithm>
#include <cmath>

#include "model/topology/keys.h"

namespace linksmith::inline topology {
namespace {

// An action without a link or a direction applies to one member's packets, so it acts on that member's up
// leg.
void make_end_to_end(PatternUse& use, const Conditions& keys, const std::string& lan) {
  use.end_to_end = use.end_to_end || use.effect() == Effect::delay || use.effect() == Effect::loss_rate;
  const auto sets_own_rate = [](const Action& action) {
    return action.link.empty() && !action.sides && action.change.sets("rate");
  };
  const auto raises_rate = [&](const Action& action) {
    const BitRate rate = action.change.values.rate;
    return sets_own_rate(action) && keys.rate.limited() && (!rate.limited() || rate > keys.rate);
  };
  std::vector<Action> actions;
  for (Action action : use.actions) {
    Change& change = action.change;
    const bool is_own = action.link.empty() && !action.sides;
    if (is_own && change.sets("delay")) change.values.delay_is_end_to_end = true;
    if (is_own && change.sets("loss")) change.values.loss_is_end_to_end = true;
    actions.push_back(action);
    // The down legs must allow the higher rate too. The other members' up legs still limit their own rates.
    if (sets_own_rate(action) && std::ranges::any_of(use.actions, raises_rate)) {
      Change faster{.keys = {effects::named("rate").key()}};
      faster.values.rate = raises_rate(action) ? change.values.rate : keys.rate;
      actions.push_back({action.value, lan, Action::Sides::reverse, faster, action.place});
    }
  }
  use.actions = std::move(actions);
}

// A filter can reach the ECN field only by a byte offset.
bool may_test_ecn(const FlowRule& rule) {
  if (!rule.match) return false;
  const std::string text = rule.match->text();
  if (rule.match->fields() != nullptr) return text.find("ecn:") != std::string::npos;
  return text.find("ip[") != std::string::npos || text.find("ip6[") != std::string::npos;
}

// An up leg rewrites only ECN. The down leg would then give the packet another rule than the up leg did.
void refuse_rules_of_rewritten_ecn(const Shaping& up) {
  const auto rewrites = [](const Conditions& keys) { return effects::named("rewrite").is_set(keys); };
  const auto rule = std::ranges::find_if(up.flows, may_test_ecn);
  if (rule == up.flows.end() || !(rewrites(up) || std::ranges::any_of(up.flows, [&](const FlowRule& each) {
                                    return rewrites(each.change.values);
                                  })))
    return;
  throw InputError(rule->place,
                   "the rule tests ECN, which the LAN rewrites between its two legs; put the rewrite under "
                   "'up' or 'down'");
}

}  // namespace

std::array<Change, 2> split_over_legs(const Change& change) {
  std::array legs{change, change};
  Conditions& up = legs[0].values;
  Conditions& down = legs[1].values;
  up.delay_is_end_to_end = up.loss_is_end_to_end = down.delay_is_end_to_end = down.loss_is_end_to_end = false;
  down.delay /= 2;
  up.delay -= down.delay;
  if (up.loss.independent()) {
    up.loss.share = down.loss.share = {1 - std::sqrt(1 - up.loss.share.fraction)};
  } else {
    down.loss = {};
  }
  for (const std::string_view once :
       {"jitter", "distribution", "jitter_correlation", "duplicate", "corrupt", "reorder"})
    effects::named(once).value.copy(down, {});
  for (const effects::Descriptor& effect : effects::all()) {
    if (effect.split_over_legs != nullptr) effect.split_over_legs(up, down);
  }
  return legs;
}

std::array<Shaping, 2> split_over_legs(const Shaping& shaping, const std::string& lan) {
  std::array legs{shaping, shaping};
  const std::array<Change, 2> keys = split_over_legs(change_to(shaping));
  for (std::size_t side = 0; side < legs.size(); ++side) {
    keys[side].apply_to(legs[side]);
    for (FlowRule& rule : legs[side].flows) rule.change = split_over_legs(rule.change)[side];
  }
  refuse_rules_of_rewritten_ecn(legs[0]);
  for (PatternUse& use : legs[0].patterns) make_end_to_end(use, shaping, lan);
  for (FlowRule& rule : legs[0].flows) {
    for (PatternUse& use : rule.patterns) make_end_to_end(use, shaping, lan);
  }
  // A rate applies to both legs, so rate patterns are the only ones that stay on the down leg.
  const auto happens_once = [](const PatternUse& use) { return use.effect() != Effect::rate; };
  std::erase_if(legs[1].patterns, happens_once);
  for (FlowRule& rule : legs[1].flows) std::erase_if(rule.patterns, happens_once);
  return legs;
}

}  // namespace linksmith::inline topology
