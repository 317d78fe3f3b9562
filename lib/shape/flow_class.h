// The packets that one flow rule picks, or that none does, and what they get at the moment.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "base/pinned.h"
#include "shape/accounts.h"
#include "shape/jitter_drift.h"
#include "shape/pattern_run.h"
#include "shape/random_effects.h"
#include "shape/rate_stage.h"
#include "shape/ticket.h"

namespace linksmith {

class Pipe;

// A value that a pattern gives, with the pattern's number.
struct Level {
  std::uint64_t value = own_value;
  std::uint16_t pattern = 0;
};

struct FlowClass : Pinned {
  FlowClass(const FlowRule* its_rule, std::uint16_t its_number, DrawStream draws) noexcept
      : rule(its_rule), number(its_number), random(draws), own_drift(draws) {}

  const FlowRule* rule;  // null for the class of the packets that match none
  std::uint16_t number;
  Conditions conditions;
  // All that count its packets, the direction's first. Unless the rule's own keys override them, they either
  // rule on each packet or steer the link.
  std::vector<PatternRun*> patterns;
  std::vector<PatternRun*> ruling;
  std::vector<PatternRun*> steering;
  RandomEffects random;
  std::uint64_t position = 0;
  // It is shared with the rule of this name in the paths before, which may still be draining.
  std::shared_ptr<Accounts> accounts = std::make_shared<Accounts>();
  // Of the last packet that was given a jitter, by its position in the direction.
  std::uint64_t jittered_position = 0;
  Duration last_jitter{};
  Level timed_delay;

  Pipe* pipe = nullptr;
  Time trace_origin = never;  // if it owns the pipe
  // A class shares these with the direction, unless its rule says otherwise.
  RateStage own_policer{{}, 0};
  RateStage* policer = &own_policer;
  Time own_latest_deadline{};
  Time* latest_deadline = &own_latest_deadline;
  // The same by Ticket::sender(), on a down leg whose delay the up legs may cut.
  std::shared_ptr<std::array<Time, Ticket::senders>> latest_from;
  bool drifts = false;  // its jitter does, or did when it was recorded
  JitterDrift own_drift;
  JitterDrift* drift = &own_drift;
  Time latest_across_lan{};  // on an up leg: when the last frame that also meets a down leg's delay will be
                             // through

  std::string_view name() const noexcept { return rule == nullptr ? std::string_view() : rule->name; }
  bool bypasses() const noexcept { return rule != nullptr && rule->bypass; }
};

}  // namespace linksmith
