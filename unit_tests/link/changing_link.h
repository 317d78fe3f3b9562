// A direction in virtual time that is changed as `ctl` would change it.
#pragma once

#include "link/rig.h"
#include "model/topology/rule_list.h"
#include "model/topology_revision.h"

namespace linksmith {

using Flags = std::vector<std::pair<std::string, std::string>>;

class ChangingLink : public Rig {
 public:
  explicit ChangingLink(const std::string& keys, const std::string& rest = "")
      : ChangingLink(seeded(one_link(keys) + rest)) {}

  void set(std::int64_t time, const Flags& keys, bool anew = false) {
    revise(time, revise_by_flags(state_at(time), "wan", forward, flags_of(keys), {}), anew);
  }
  void set(std::int64_t time, const std::string& names, const Flags& keys) {
    revise(time, revise_by_flags(state_at(time), names, forward, flags_of(keys), {}));
  }
  // Replaces all rules.
  void set_rules(std::int64_t time, std::vector<std::string> rules) {
    rules.insert(rules.begin(), "none");
    revise(time, revise_by_flags(state_at(time), "wan", forward, {{"--flow", "flows", rules}}, {}));
  }
  void add(std::int64_t time, const std::string& name, const Flags& keys) {
    revise(time, revise_by_adding(state_at(time), name, forward, flags_of(keys), {}, {}));
  }
  void remove(std::int64_t time, const std::string& names) {
    revise(time, revise_by_removing(state_at(time), names, forward));
  }

 private:
  static constexpr Action::Sides forward = Action::Sides::forward;

  explicit ChangingLink(Topology topology)
      : Rig(settings_for(topology).front()), topology_(std::move(topology)) {
    scheduler().begin(at(0));
  }

  static std::vector<LinkFlag> flags_of(const Flags& keys) {
    std::vector<LinkFlag> flags;
    for (const auto& [key, value] : keys) flags.push_back({"--" + key, key, {value}});
    return flags;
  }

  const Topology& state_at(std::int64_t time) {
    drain(at(time - 1));
    Shaping& shaping = topology_.shaping_at(0);
    for (const auto& [name, change] : direction().rule_changes())
      shaping.flows[find_rule(shaping, name) - 1].change.add(change);
    return topology_;
  }

  void revise(std::int64_t time, TopologyRevision next, bool anew = false) {
    topology_ = std::move(next.topology);
    const Revision revision{settings_for(topology_).front(), next.changes[0], anew || next.rewires, never,
                            at(time - 1)};
    direction().revise(revision, *direction().prepare(revision), at(time));
  }

  Topology topology_;
};

}  // namespace linksmith
