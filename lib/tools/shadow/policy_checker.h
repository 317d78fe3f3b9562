// Checks each connection in the shadow against the first policy that it matches, and compares its fate with
// production's.
#pragma once

#include <functional>
#include <numeric>
#include <queue>
#include <unordered_map>

#include "tools/shadow/fate.h"
#include "tools/shadow/history.h"

namespace linksmith::shadow {

struct Violation {
  std::size_t policy;
  PolicyResult policy_result;
  Fate fate;
  FlowRef flow;
  std::optional<ConnectionCount> history;  // the source's past connections, if a policy has `after`
};

struct Difference {
  Fate production;
  Fate shadow;
  FlowRef flow;
};

struct PolicyCounts {
  // Indexed by whether the connection is synthetic, and then by PolicyResult::Kind.
  std::array<std::array<std::uint64_t, 3>, 2> flows{};

  std::uint64_t of(PolicyResult::Kind kind) const {
    return flows[0][static_cast<std::size_t>(kind)] + flows[1][static_cast<std::size_t>(kind)];
  }
  std::uint64_t from(bool generator) const {
    return std::reduce(flows[generator ? 1 : 0].begin(), flows[generator ? 1 : 0].end());
  }
  bool is_exercised() const { return of(PolicyResult::Kind::held) + of(PolicyResult::Kind::violated) != 0; }
};

// Only a few examples are kept of each kind of violation and each kind of difference.
struct Findings {
  std::vector<PolicyCounts> policies;
  std::uint64_t without_policy = 0;
  std::uint64_t unsettled = 0;  // connections still in progress at the end, and so never judged
  std::map<std::uint64_t, Violation> violations;  // by connection number
  std::map<std::uint64_t, Difference> differences;
  std::uint64_t difference_count = 0;
};

class PolicyChecker {
 public:
  static constexpr std::size_t examples_of_a_violation = 5;
  static constexpr std::size_t examples_of_a_difference = 100;

  // Called for each example of a violation when it is found, and with `stands` false if it is withdrawn.
  using Listener = std::function<void(const Violation&, bool stands)>;

  // Throws an InputError if a policy names an unknown host, or the plan has too many addresses or too long a
  // history.
  PolicyChecker(const ShadowSetup& setup, Listener listener, Time now);

  // Call after each frame. The connection is judged once it has made no progress for the plan's `patience`.
  void watch(const FlowRef& flow, Time now);
  void judge_due(Time now);
  bool is_idle() const noexcept { return due_.empty(); }
  void forget(const Flow& flow) { cases_.erase(flow.number); }
  // Notes that the shadow itself lost frames, so a frame that is missing around this time proves nothing.
  void note_loss(Time now);

  // Whether the policy matches the connection, ignoring `after`. Needs only the first frame and the request.
  bool fits(std::size_t index, const Flow& flow) const;
  History::Count history_of(IpAddress source, const ConnectionCount& connection_count, Time now) const {
    return history_.count(source, connection_count, 0, now, now);
  }
  const std::vector<Prefix>& sources_of(std::size_t policy) const { return hosts_[policy][0]; }
  const std::vector<Prefix>& destinations_of(std::size_t policy) const { return hosts_[policy][1]; }

  // Concurrent synthetic connections that seemed stopped, perhaps only because a function was overloaded.
  // They count as unclear, and are to be sent again alone.
  const std::vector<Violation>& retries() const noexcept { return retries_; }
  const Findings& findings() const noexcept { return findings_; }

 private:
  // What one connection has contributed to the findings, so that a later judgement can replace it.
  struct Case {
    Time last_progress = never;
    bool is_due = false;
    bool is_unsettled = false;
    bool was_judged = false;
    bool is_counted = false;
    bool may_be_blocked = false;
    bool is_counted_as_refused = false;
    bool has_no_policy = false;
    std::optional<std::size_t> policy{};
    PolicyResult::Kind policy_result{};
    bool differs = false;
  };
  using Due = std::pair<Time, FlowRef>;

  struct Verdict {
    std::optional<std::size_t> policy{};
    PolicyResult policy_result{};
    std::optional<ConnectionCount> history{};
    bool is_history_clear = true;
  };

  void take_in_history(Time now);
  void judge(const FlowRef& flow, Case& its);
  void remember(const Flow& flow, const Fate& fate);
  Verdict decide(const Flow& flow, const Fate& fate) const;
  void record(const FlowRef& flow, const Fate& fate, const Verdict& verdict, Case& its);
  void compare(const FlowRef& flow, const Fate& fate, bool is_clear, Case& its);
  void defer_for_retry(const FlowRef& flow, Verdict& verdict);
  bool had_losses(const Flow& flow) const;

  const ShadowSetup& setup_;
  const Plan& plan_;
  Listener listener_;
  std::vector<std::array<std::vector<Prefix>, 2>> hosts_;  // by policy: from and to
  History history_;
  std::unordered_map<std::uint64_t, Case> cases_;
  std::priority_queue<Due, std::vector<Due>, std::greater<>> due_;
  std::vector<Time> losses_;
  std::vector<Violation> retries_;
  Findings findings_;
};

// The key with which the connection left its last function, or nullopt if no function rewrote it.
std::optional<FlowKey> last_key(const Flow& flow, Deployment deployment);

}  // namespace linksmith::shadow
