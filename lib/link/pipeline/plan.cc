#include "link/pipeline/plan.h"

#include <algorithm>

namespace linksmith::pipeline {
namespace {

bool may_look_past_ip(const DirectionSettings& settings) {
  const auto keys_do = [](const Conditions& keys) {
    return keys.exempt.is_expression() || keys.corrupt.payload;
  };
  const auto pattern_does = [](const PatternUse& use) { return use.filters_packets() || use.payload; };
  const auto starter_does = [](const ClockStarter& each) {
    return !each.filters.empty() || each.needs_tcp_data;
  };
  return !settings.shaping.flows.empty() || std::ranges::any_of(settings.starters, starter_does) ||
         keys_do(settings.shaping) || std::ranges::any_of(settings.shaping.patterns, pattern_does) ||
         std::ranges::any_of(settings.scheduled_events, [&](const ScheduledEvent& scheduled) {
           return keys_do(scheduled.change.values);
         });
}

}  // namespace

Wiring::Wiring(DirectionSettings given) : settings(std::move(given)) {
  std::vector<std::optional<Filter>> filters;
  filters.reserve(settings.shaping.flows.size());
  for (const FlowRule& rule : settings.shaping.flows) filters.push_back(rule.match);
  if (!filters.empty()) classifier = std::make_shared<const Classifier>(filters, parents);
  for (const PatternUse* const use : settings.shaping.all_patterns())
    patterns.emplace_back(*use, static_cast<std::uint16_t>(patterns.size() + 1));
}

Plan::Plan(const DirectionSettings& settings, bool rewires)
    : preallocation(WorstCase(settings, WorstCase::DefaultQueue::guaranteed_part).preallocation()),
      looks_past_ip(may_look_past_ip(settings)),
      wiring(rewires ? std::make_unique<Wiring>(settings) : nullptr) {}

}  // namespace linksmith::pipeline
