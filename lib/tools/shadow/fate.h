// What became of a flow, and whether that is what a policy wants.
#pragma once

#include "tools/shadow/flow.h"
#include "tools/shadow/scene.h"

namespace linksmith::shadow {

struct Fate {
  enum class Kind : std::uint8_t {
    unknown,
    arrived,         // it left the last function for its destination
    answered,        // by the last function itself
    accepted,        // by the last function, which is its destination and has not answered yet
    ended,           // in the last function, which is its destination, and may have dropped it or taken it in
    stopped,         // by the last function
    answer_stopped,  // it arrived, but what came back did not
  };

  bool operator==(const Fate&) const = default;

  Kind kind = Kind::unknown;
  Path path{};
  FunctionId at = 0;  // the last function, or the one that stopped the answer
};

inline constexpr auto fate_names = std::to_array<std::string_view>(
    {"unknown", "arrived", "answered", "accepted", "ended", "stopped", "answer-stopped"});

Fate fate_of(const Flow& flow, World world, const Scene& scene);
// Such as "firewall > nat, arrived".
std::string fate_text(const Fate& fate, const Plan& plan);
// Without the new functions that it passed, other than those in `kept`.
Fate without_newcomers(Fate fate, const Plan& plan, std::span<const Path> kept = {});

struct Ruling {
  enum class Kind : std::uint8_t { unclear, held, violated };

  Kind kind = Kind::unclear;
  // Of a violation: the first function that departed, and how.
  FunctionId function = 0;
  std::string deed{};
  bool is_for_silence = false;  // it rests on a frame that was not seen
};

Ruling rule_on(const Fate& fate, const Policy& policy, const Plan& plan);

}  // namespace linksmith::shadow
