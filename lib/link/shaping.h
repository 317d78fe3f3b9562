// All that a user can say about one direction of a link: its keys, its patterns and its flow rules.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/error.h"
#include "core/input_digest.h"
#include "link/conditions.h"
#include "link/pattern/pattern.h"
#include "link/pattern/recipe.h"

namespace linksmith::inline link {

// What a trigger does besides writing its event.
struct Action {
  enum class Sides : std::uint8_t { forward, reverse, both };

  std::optional<std::uint64_t> value{};  // nothing: whatever the trigger's value
  std::string link{};                    // empty: the pattern's own
  std::optional<Sides> sides{};          // nothing: both of a named link, or else the pattern's own
  Change change{};
  Place place{};
};

enum class Counting : std::uint8_t { packets, tcp_data };
inline constexpr auto counting_names = std::to_array<std::string_view>({"packets", "tcp-data"});

// A pattern, and how a direction applies it.
struct PatternUse {
  std::shared_ptr<const Pattern> pattern;
  PatternEnd end = pattern->header().end;
  ClockStart start = ClockStart::direction;
  std::optional<Filter> match{};
  bool per_flow = false;
  Counting count = Counting::packets;
  std::uint32_t max_flows = 65536;
  Duration flow_timeout = std::chrono::minutes(2);
  std::optional<bool> ecn{};  // nothing: as the link's key says
  bool payload = false;
  // On a LAN's up leg: its delay, jitter or loss rate is from member to member.
  bool end_to_end = false;
  bool drifts = false;  // it is a recording of jitter that drifted
  std::vector<Action> actions{};

  std::string name{};
  // It comes from files that run in sequence, or else from a recipe.
  std::vector<InputDigest> files{};
  Recipe recipe{};
  std::uint64_t drawn_with = 0;  // the seed, if the recipe needs one and has none

  Effect effect() const noexcept { return pattern->header().effect; }
  bool timed() const noexcept { return pattern->header().driven == Driven::time; }
  // Past it, the pattern does nothing; no_position for one that wraps or holds.
  std::uint64_t last_position() const noexcept {
    return end == PatternEnd::stop ? pattern->header().length : no_position;
  }
  bool tracks_flows() const noexcept { return per_flow || count == Counting::tcp_data; }
  bool picks_packets() const noexcept { return match || tracks_flows(); }
  // Whether it sets the delay or the rate of the link as time passes, rather than that of a packet as it
  // arrives.
  bool steers() const noexcept {
    return timed() && !picks_packets() && (effect() == Effect::delay || effect() == Effect::rate);
  }
};

struct FlowRule {
  std::string name{};
  std::optional<Filter> match{};  // nothing: every frame
  bool bypass = false;
  Change change{};
  std::vector<PatternUse> patterns{};

  bool has_pattern(Effect effect) const noexcept {
    return std::ranges::count(patterns, effect, &PatternUse::effect) != 0;
  }
  bool has_own_queue() const noexcept {
    return bypass || change.sets("rate") || change.sets("trace") || has_pattern(Effect::rate);
  }
};

struct Shaping : Conditions {
  std::vector<PatternUse> patterns{};
  std::vector<FlowRule> flows{};
  ClockStart trace_start = ClockStart::direction;
  std::optional<std::uint64_t> seed{};  // in place of the topology's
  std::vector<std::string> notes{};     // on how the user's words were read

  // The direction's own and then each rule's. Events and results name a pattern by its index in this list.
  std::vector<const PatternUse*> all_patterns() const {
    std::vector<const PatternUse*> all;
    all.reserve(patterns.size());
    for (const PatternUse& use : patterns) all.push_back(&use);
    for (const FlowRule& rule : flows) {
      for (const PatternUse& use : rule.patterns) all.push_back(&use);
    }
    return all;
  }
};

}  // namespace linksmith::inline link
