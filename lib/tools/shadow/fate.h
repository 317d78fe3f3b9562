// Determines what happened to a connection (its fate), and whether that satisfies a policy.
#pragma once

#include "tools/shadow/flow.h"
#include "tools/shadow/shadow_setup.h"

namespace linksmith::shadow {

struct Fate {
  enum class Kind : std::uint8_t {
    unknown,
    arrived,         // left the last function towards its destination
    answered,        // answered by the last function itself
    accepted,        // accepted by the last function, which is the destination; no answer yet
    ended,           // ended in the last function, the destination, which dropped or consumed it
    stopped,         // stopped by the last function
    answer_stopped,  // arrived, but its answer was stopped
  };

  bool operator==(const Fate&) const = default;

  Kind kind = Kind::unknown;
  Path path{};
  FunctionId at = 0;  // the last function, or the one that stopped the answer
};

inline constexpr auto fate_names = std::to_array<std::string_view>(
    {"unknown", "arrived", "answered", "accepted", "ended", "stopped", "answer-stopped"});

Fate fate_of(const Flow& flow, Deployment deployment, const ShadowSetup& setup);
// Such as "firewall > nat, arrived".
std::string fate_text(const Fate& fate, const Plan& plan);
// Removes from the path the new functions that the connection passed through, except those in `kept`.
Fate without_new_functions(Fate fate, const Plan& plan, std::span<const Path> kept = {});

struct PolicyResult {
  enum class Kind : std::uint8_t { unclear, held, violated };

  Kind kind = Kind::unclear;
  // For a violation: the first function that departed from the policy, and what it did.
  FunctionId function = 0;
  std::string action{};
  bool is_for_silence = false;  // the result rests on a frame that was not seen
};

PolicyResult evaluate_policy(const Fate& fate, const Policy& policy, const Plan& plan);

}  // namespace linksmith::shadow
