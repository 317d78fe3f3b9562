// The part of a Pipeline that, in a shard, takes its positions from the counters that all shards share. The
// positions that others took in between are skipped, as if those packets had passed on the fast path.
#include <bit>

#include "link/pipeline/pipeline.h"

namespace linksmith::pipeline {

void Pipeline::skip_to(std::uint64_t position) noexcept {
  fast_path_.packets -= std::min(fast_path_.packets, position - position_);
  position_ = position;
}

// Only claims are made under the lock. Catching up with them takes longer, and comes after.
[[gnu::noinline]] void Pipeline::claim_positions(const Burst& burst) noexcept {
  struct Claim {
    Rule* rule;
    std::uint64_t after;
  };
  std::array<Claim, burst_size> claims;
  std::size_t count = 0;
  std::uint64_t counted = ~burst.exempt & ~std::uint64_t{0} >> (64 - burst.count);
  if (!has_rules_) {
    link_.to_claim = static_cast<std::uint32_t>(std::popcount(counted));
    claims[count++].rule = &link_;
  }
  for (std::uint64_t left = has_rules_ ? counted : 0; left != 0; left &= left - 1) {
    const int index = std::countr_zero(left);
    Rule& rule = context_.rule_of(burst.frames[static_cast<std::size_t>(index)].rule());
    if (rule.bypass) {
      counted ^= std::uint64_t{1} << static_cast<unsigned>(index);
    } else if (rule.to_claim++ == 0) {
      claims[count++].rule = &rule;
    }
  }
  std::uint64_t after = 0;
  {
    const PositionCounters::Claims shared(counters_);
    after = shared.take(PositionCounters::of_direction, position_,
                        static_cast<std::uint64_t>(std::popcount(counted)));
    for (auto& [rule, its_after] : std::span(claims).first(count))
      its_after =
          shared.take(PositionCounters::of_rule(rule->id), rule->position, std::exchange(rule->to_claim, 0));
    for (PatternRun* const pattern : link_.filtering) pattern->claim(shared, counted);
  }
  skip_to(after);
  for (const auto& [rule, its_after] : std::span(claims).first(count)) rule->skip_to(its_after);
}

void Pipeline::skip_to_others(Rule& rule) noexcept {
  const auto [last, last_of_rule] = [&] {
    const PositionCounters::Claims shared(counters_);
    return std::pair(shared.take(PositionCounters::of_direction, position_, 0),
                     shared.take(PositionCounters::of_rule(rule.id), rule.position, 0));
  }();
  skip_to(last);
  if (last_of_rule == rule.position) return;
  rule.skip_to(last_of_rule);
  // Runs the random processes up to here, which the next packet would otherwise have to wait for.
  if (rule.fast_path_left == 0 || rule.epoch != epoch_) look_ahead(rule);
}

void Pipeline::keep_up(std::size_t rules) noexcept {
  for (rules = shard_.shared ? std::min(rules, rules_.size()) : 0; rules != 0; --rules) {
    Rule& rule = *rules_[++kept_up_ % rules_.size()];
    // A rule that has had a packet since its last turn was level then.
    if (rule.position == rule.kept_up_to) skip_to_others(rule);
    rule.kept_up_to = rule.position;
  }
}

void Pipeline::catch_up() noexcept {
  if (!shard_.shared) return;
  for (Rule* const rule : rules_) skip_to_others(*rule);
  const PositionCounters::Claims shared(counters_);
  for (PatternRun& pattern : wiring_->patterns) pattern.claim(shared, 0);
}

// Every shard does this with the same values, and none takes frames meanwhile.
void Pipeline::publish_positions() noexcept {
  const PositionCounters::Claims shared(counters_);
  for (const Rule* const rule : rules_) shared.set(PositionCounters::of_rule(rule->id), rule->position);
  for (PatternRun& pattern : wiring_->patterns) {
    pattern.share_positions(counters_);
    shared.set(PositionCounters::of_pattern(pattern.number()), pattern.shared().position);
  }
}

}  // namespace linksmith::pipeline
