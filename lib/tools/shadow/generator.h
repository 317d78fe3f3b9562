// Makes test flows for the policies that live traffic did not reach. Each gets one flow by itself first,
// after exactly the history that it asks for. The rest follow in the mix, as fast as the clones take them.
#pragma once

#include <set>

#include "tools/shadow/aims.h"
#include "tools/shadow/simulated_hosts.h"

namespace linksmith::shadow {

class Generator {
 public:
  // Starts a flow at a door, and returns it.
  using Caller = std::function<FlowRef(Flow flow, PlugId door)>;

  // It makes `flows` in all, but at least one for each such policy, and those for its history on top.
  Generator(const Scene& scene, const Resolver& resolver, const SimulatedHosts& hosts, Caller call,
            std::vector<Sketch> mix, std::uint64_t flows, std::uint32_t mtu);

  void advance(Time now);
  bool is_done() const noexcept {
    return turn_ == targets_.size() && left_ == 0 && repeated_ == to_repeat_ && active_.empty();
  }
  // For when it is done and the shadow is quiet. False if the resolver has no new doubts.
  bool repeat_doubted() noexcept {
    return std::exchange(to_repeat_, resolver_.doubts().size()) != resolver_.doubts().size();
  }

  const MixFigures& made() const noexcept { return made_; }
  // By policy: why it could make none; empty if it did, or had no need.
  const std::vector<std::string>& excuses() const noexcept { return excuses_; }

 private:
  struct Target {
    std::size_t policy;
    std::vector<Aim> aims;
    std::vector<const Sketch*> sketches{};  // of its aims' protocols
    std::uint64_t primed = 0;
    Time primed_at{};
  };

  std::uint64_t draw(std::uint64_t bound) { return draws_.below(bound, ++drawn_); }
  // Whether the target's turn is over.
  bool take_turn(Target& target, Time now);
  // Whether the source has the history now, or never will.
  bool prime(Target& target, const Tally& tally, Time now);
  bool is_taken_by_history(std::size_t policy, const Aim& aim, Time now) const;
  void launch(const Aim& aim, Sketch sketch, const std::string& carries);
  void repeat(const Violation& doubted);
  void launch_in_mix(const Target& target, bool is_first);

  const Scene& scene_;
  const Resolver& resolver_;
  const SimulatedHosts& simulated_hosts_;
  Caller call_;
  std::vector<Sketch> mix_;
  std::uint32_t mtu_;
  DrawStream draws_;
  std::uint64_t drawn_ = 0;
  std::vector<std::vector<Aim>> aims_;  // by policy
  std::vector<Target> targets_;
  std::size_t turn_ = 0;
  std::uint64_t left_;
  std::vector<FlowRef> active_;
  std::size_t window_ = 1;
  std::size_t to_repeat_ = 0;  // of the doubts
  std::size_t repeated_ = 0;
  std::uint64_t ports_used_ = 0;
  MixFigures made_;
  std::vector<std::string> excuses_;
};

}  // namespace linksmith::shadow
