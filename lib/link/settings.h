// The settings of one direction: its shaping, and the triggers and clocks that tie it to other directions.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/draw.h"
#include "link/events.h"
#include "link/shaping.h"

namespace linksmith::inline link {

// Identifies a pattern by its direction's index and its number there. Number 0 means the direction's traces.
struct PatternId {
  std::uint32_t direction = 0;
  std::uint16_t number = 0;
};

// A change that a trigger or the schedule makes to a direction.
struct ScheduledEvent {
  PatternId trigger;
  std::optional<std::uint64_t> value;
  Change change;
  std::optional<Duration> at{};  // time since the network became ready; replaces `trigger`
  bool rewind = false;
  std::uint16_t rule = 0;  // the number of the rule whose keys change; 0 for the direction's
  Duration every{};        // 0 unless the event repeats
};

// Starts a clock of the opposite direction when the first frame in this direction matches all the filters.
struct ClockStarter {
  PatternId clock;
  std::vector<Filter> filters;
  bool needs_tcp_data = false;
};

struct DirectionSettings {
  Shaping shaping{};
  DrawStream draws{};  // the random stream, derived from the seed, link and direction
  std::uint32_t index = 0;
  std::vector<ScheduledEvent> scheduled_events{};
  std::vector<ClockStarter> starters{};
  Taps taps{};
  // The direction is a leg of a LAN whose frames need a LegCarry.
  bool carries_over = false;
  // Drifting jitter bunches frames, which would then queue at the down leg's rate. An up leg with such jitter
  // therefore forwards frames at once, and the down leg applies both legs' delays.
  bool defers_delay = false;
  Duration deferred_delay{};  // on a down leg: the longest delay that any up leg defers to it

  bool is_tagged = false;  // its frames get a VLAN tag as they leave

  // Whether `holds` is true of the direction's keys, or of those that a rule or an event sets.
  bool ever(auto holds) const {
    return holds(shaping) ||
           std::ranges::any_of(shaping.flows,
                               [&](const FlowRule& rule) { return holds(rule.change.values); }) ||
           std::ranges::any_of(scheduled_events,
                               [&](const ScheduledEvent& event) { return holds(event.change.values); });
  }
  // Whether hosts are to send packets over the direction's MTU.
  bool hides_mtu() const noexcept {
    return ever([](const Conditions& keys) { return keys.too_big != TooBig::unset; });
  }
  // Whether the direction can ever answer a packet with ICMP, which then leaves by the opposite direction.
  bool may_answer() const noexcept {
    return ever([](const Conditions& keys) { return keys.too_big == TooBig::icmp; });
  }
  bool is_up_leg() const noexcept { return shaping.legs == 2 && index % 2 == 0; }

  // The largest MTU, initially or after any scheduled event; 0 if none is set.
  std::uint32_t largest_mtu() const noexcept {
    std::uint32_t mtu = shaping.mtu.value_or(0);
    for (const ScheduledEvent& scheduled : scheduled_events)
      mtu = std::max(mtu, scheduled.change.values.mtu.value_or(0));
    return mtu;
  }

  // Sets `mtu` wherever the settings leave the MTU at its default.
  void use_usual_mtu(std::uint32_t mtu) noexcept {
    shaping.mtu = shaping.mtu.value_or(mtu);
    for (ScheduledEvent& scheduled : scheduled_events) {
      if (scheduled.change.sets("mtu"))
        scheduled.change.values.mtu = scheduled.change.values.mtu.value_or(mtu);
    }
  }
};

}  // namespace linksmith::inline link
