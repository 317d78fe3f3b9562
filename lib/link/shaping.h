// Everything that a user can configure for one direction of a link: its keys, patterns and rules.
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

// The change that a trigger makes, in addition to logging its event.
struct Action {
  enum class Sides : std::uint8_t { forward, reverse, both };

  std::optional<std::uint64_t> value{};  // the trigger value to act on; nullopt means any
  std::string link{};                    // empty means the pattern's own link
  std::optional<Sides> sides{};          // default: both sides of a named link, else the pattern's own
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
  std::optional<bool> ecn{};  // nullopt follows the link's `ecn` key
  bool payload = false;
  // On a LAN's up leg: the pattern's delay, jitter or loss rate covers the path from member to member.
  bool end_to_end = false;
  bool drifts = false;  // the pattern is a recording of drifting jitter
  std::vector<Action> actions{};

  std::string name{};
  // The pattern's source: files that are played in sequence, or else a recipe.
  std::vector<InputDigest> files{};
  Recipe recipe{};
  std::uint64_t drawn_with = 0;  // the seed, if the recipe needs one and has none

  Effect effect() const noexcept { return pattern->header().effect; }
  bool timed() const noexcept { return pattern->header().driven == Driven::time; }
  // The pattern has no effect after this position. It is no_position for a pattern that wraps or holds.
  std::uint64_t last_position() const noexcept {
    return end == PatternEnd::stop ? pattern->header().length : no_position;
  }
  bool tracks_flows() const noexcept { return per_flow || count == Counting::tcp_data; }
  bool filters_packets() const noexcept { return match || tracks_flows(); }
  // Whether the pattern varies the link's delay or rate over time, rather than giving each packet a value on
  // arrival.
  bool modulates_link() const noexcept {
    return timed() && !filters_packets() && (effect() == Effect::delay || effect() == Effect::rate);
  }
};

struct FlowRule {
  std::string name{};             // with those of the rules above it, as in "paris/voice"
  std::optional<Filter> match{};  // nullopt matches every frame
  bool bypass = false;
  Change change{};
  std::vector<PatternUse> patterns{};
  std::size_t prefix = 0;                     // where its own name starts in `name`
  std::vector<std::string_view> scheduled{};  // the keys that events and triggers set
  Place place{};
  // What the user has written. A live change leaves the rest as it is.
  struct Stated {
    bool name = false, bypass = false, patterns = false, flows = false;
  } stated{};
  bool may_share_name = false;  // as in a file that format 1 allowed

  std::string own_name() const { return name.substr(prefix); }
  bool may_set(std::string_view key) const noexcept {
    return change.sets(key) || std::ranges::count(scheduled, key) != 0;
  }
  bool has_pattern(Effect effect) const noexcept {
    return std::ranges::count(patterns, effect, &PatternUse::effect) != 0;
  }
  bool has_own_queue() const noexcept {
    return bypass || has_pattern(Effect::rate) || may_set("rate") || may_set("trace") ||
           may_set("priority") || may_set("weight") || may_set("aqm");
  }
};

struct Shaping : Conditions {
  std::vector<PatternUse> patterns{};
  // Each rule is followed by those nested in it. A rule's number is its place in this list, from 1.
  std::vector<FlowRule> flows{};
  ClockStart trace_start = ClockStart::direction;
  std::optional<std::uint64_t> seed{};  // overrides the topology's seed
  // Overrides both, and --seed too. A recording sets it for the effects whose decisions it cannot hold.
  std::optional<std::uint64_t> recorded_seed{};
  std::vector<std::string> notes{};  // remarks on how the user's input was interpreted

  // The number of each rule's parent; 0 for a rule at the top.
  std::vector<std::uint16_t> parents() const {
    std::vector<std::uint16_t> all;
    all.reserve(flows.size());
    for (const FlowRule& rule : flows) {
      auto above = static_cast<std::uint16_t>(all.size());
      while (above != 0 && flows[above - 1U].name.size() >= rule.prefix) above = all[above - 1U];
      all.push_back(above);
    }
    return all;
  }
  // The index in `flows` after the rules that are nested in rule `number`.
  std::size_t end_of(std::size_t number) const noexcept {
    if (number == 0) return flows.size();
    const std::size_t prefix = flows[number - 1].prefix;
    while (number < flows.size() && flows[number].prefix > prefix) ++number;
    return number;
  }

  // The direction's patterns, then each rule's. Events and results identify a pattern by its place in this
  // list.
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
