// Generates synthetic connections for the policies that mirrored traffic did not exercise. Each policy first
// gets one connection alone, after exactly the history that its `after` needs. The remaining connections
// follow the learnt mix, as fast as the clones accept them.
#pragma once

#include <set>

#include "tools/shadow/flow_templates.h"
#include "tools/shadow/simulated_hosts.h"

namespace linksmith::shadow {

class Generator {
 public:
  // Starts a connection at an edge interface, and returns it.
  using Caller = std::function<FlowRef(Flow flow, InterfaceId edge)>;

  // Makes `flows` connections in total, but at least one for each unexercised policy. Connections that build
  // a history are extra.
  Generator(const ShadowSetup& setup, const PolicyChecker& checker, const SimulatedHosts& hosts, Caller call,
            std::vector<FlowProfile> mix, std::uint64_t flows, std::uint32_t mtu);

  void advance(Time now);
  bool is_done() const noexcept {
    return turn_ == targets_.size() && left_ == 0 && repeated_ == to_repeat_ && active_.empty();
  }
  // Call when is_done() and the shadow is idle. Returns false if the checker has no new retries.
  bool schedule_retries() noexcept {
    return std::exchange(to_repeat_, checker_.retries().size()) != checker_.retries().size();
  }

  const MixFigures& made() const noexcept { return made_; }
  // By policy: why no connection could be generated; empty if one was, or none was needed.
  const std::vector<std::string>& unexercised_reasons() const noexcept { return unexercised_reasons_; }

 private:
  struct Target {
    std::size_t policy;
    std::vector<FlowTemplate> templates;
    std::vector<const FlowProfile*> profiles{};  // those with the templates' protocols
    std::uint64_t primed = 0;
    Time primed_at{};
  };

  std::uint64_t draw(std::uint64_t bound) { return draws_.below(bound, ++drawn_); }
  // Builds the target's history and sends its first connection. Returns true when finished with the target.
  bool take_turn(Target& target, Time now);
  // Sends connections to build the history. Returns true once the source has it, or cannot get it.
  bool prime(Target& target, const ConnectionCount& connection_count, Time now);
  bool is_taken_by_history(std::size_t policy, const FlowTemplate& flow_template, Time now) const;
  void launch(const FlowTemplate& flow_template, FlowProfile profile, const std::string& carries);
  void repeat(const Violation& suspected);
  void launch_in_mix(const Target& target, bool is_first);

  const ShadowSetup& setup_;
  const PolicyChecker& checker_;
  const SimulatedHosts& simulated_hosts_;
  Caller call_;
  std::vector<FlowProfile> mix_;
  std::uint32_t mtu_;
  DrawStream draws_;
  std::uint64_t drawn_ = 0;
  std::vector<std::vector<FlowTemplate>> templates_;  // by policy
  std::vector<Target> targets_;
  std::size_t turn_ = 0;
  std::uint64_t left_;
  std::vector<FlowRef> active_;
  std::size_t window_ = 1;
  std::size_t to_repeat_ = 0;  // index into the checker's retries
  std::size_t repeated_ = 0;
  std::uint64_t ports_used_ = 0;
  MixFigures made_;
  std::vector<std::string> unexercised_reasons_;
};

}  // namespace linksmith::shadow
