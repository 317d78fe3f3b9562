// The gates on all directions that leave or reach a shadow's functions, and the mirror rings that they fill.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "model/topology/layout.h"
#include "runtime/emulator/worker_set.h"
#include "tools/shadow/clone/consistent_cut.h"
#include "tools/shadow/tap/gate.h"

namespace linksmith::shadow::inline tap {

// Not thread-safe. The workers must run for this object's whole life. The destructor removes the gates.
class Gates : Immovable {
 public:
  // `functions` are indices into the layout's hosts.
  Gates(WorkerSet& worker_set, const Topology& topology, const Layout& layout,
        std::span<const std::uint32_t> functions);
  ~Gates();

  const std::deque<MirrorWriter>& mirrors() const noexcept { return mirrors_; }
  const std::vector<ConsistentCut::Ingress>& ingresses() const noexcept { return ingresses_; }

  // Holds exactly these directions, each for at most `longest`, and releases all others.
  void hold(const std::set<std::uint32_t>& directions, Duration longest);
  // The hold figures, combined over all directions that lead to the function.
  HoldFigures figures(std::size_t function);
  // For a function that has just been paused: a time by which all its frames had entered their links.
  Time last_heard(std::size_t function);
  // Waits until the frames now in flight between functions have left their links. Calls `check` while
  // waiting.
  void drain(const std::function<void()>& check);

 private:
  const Link& link_of(std::uint32_t direction) const { return topology_.links[direction / 2]; }
  // Whether the direction's receiver is attached through a port.
  bool ends_outside(std::uint32_t direction) const {
    return link_of(direction).ports[1 - direction % 2].has_value();
  }

  WorkerSet& worker_set_;
  const Topology& topology_;
  std::deque<MirrorWriter> mirrors_;  // by worker
  std::vector<ConsistentCut::Ingress> ingresses_;
  std::vector<std::uint32_t> directions_;
  std::map<std::uint32_t, Gate> gates_;
  std::set<std::uint32_t> held_;
};

}  // namespace linksmith::shadow::inline tap
