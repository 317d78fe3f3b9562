// One direction of a network: what it does, and how it is tied to the others.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/draw.h"
#include "link/events.h"
#include "link/shaping.h"

namespace linksmith::inline link {

// A pattern by the index of its direction and its number there. Number 0 stands for the direction's traces.
struct PatternId {
  std::uint32_t direction = 0;
  std::uint16_t number = 0;
};

// A change that a trigger or the schedule makes to a direction.
struct ScheduledEvent {
  PatternId trigger;
  std::optional<std::uint64_t> value;
  Change change;
  std::optional<Duration> at{};  // after the network is ready, in place of a trigger
  bool rewind = false;
};

// A clock of the opposite direction, which the first frame here that matches all the filters starts.
struct ClockStarter {
  PatternId clock;
  std::vector<Filter> filters;
  bool needs_tcp_data = false;
};

struct DirectionSettings {
  Shaping shaping{};
  DrawStream draws{};  // named by seed, link and direction
  std::uint32_t index = 0;
  std::vector<ScheduledEvent> cues{};
  std::vector<ClockStarter> starters{};
  Taps taps{};
  // It is a leg of a LAN whose frames need their LegCarry.
  bool carries_over = false;
  // Jitter that drifts bunches frames, which would then queue at the down leg's rate. So such an up leg sends
  // them on at once, and the down leg gives them both legs' delays.
  bool defers_delay = false;
  Duration deferred_stay{};  // on a down leg: the longest that any up leg defers to it

  bool is_up_leg() const noexcept { return shaping.legs == 2 && index % 2 == 0; }

  // Now or after a cue; 0 if none is set.
  std::uint32_t largest_mtu() const noexcept {
    std::uint32_t mtu = shaping.mtu.value_or(0);
    for (const ScheduledEvent& cue : cues) mtu = std::max(mtu, cue.change.values.mtu.value_or(0));
    return mtu;
  }

  // For wherever no mtu is set.
  void use_usual_mtu(std::uint32_t mtu) noexcept {
    shaping.mtu = shaping.mtu.value_or(mtu);
    for (ScheduledEvent& cue : cues) {
      if (cue.change.sets("mtu")) cue.change.values.mtu = cue.change.values.mtu.value_or(mtu);
    }
  }
};

}  // namespace linksmith::inline link
