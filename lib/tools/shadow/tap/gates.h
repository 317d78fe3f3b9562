// The gates on all the directions that leave or reach a shadow's functions, and the mirrors behind them.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "model/topology/layout.h"
#include "runtime/emulator/worker_set.h"
#include "tools/shadow/clone/cut.h"
#include "tools/shadow/tap/gate.h"

namespace linksmith::shadow::inline tap {

// For one thread at a time. The worker_set must run for as long as it lives; then nothing is held or
// mirrored.
class Gates : Immovable {
 public:
  // `functions` are hosts of the layout.
  Gates(WorkerSet& worker_set, const Topology& topology, const Layout& layout,
        std::span<const std::uint32_t> functions);
  ~Gates();

  const std::deque<MirrorWriter>& mirrors() const noexcept { return mirrors_; }
  const std::vector<Cut::Entrance>& entrances() const noexcept { return entrances_; }

  // From now on these hold, each for at most `longest`, and no others do.
  void hold(const std::set<std::uint32_t>& directions, Duration longest);
  // Of all the directions that lead to the function.
  HoldFigures figures(std::size_t function);
  // For a function that has just been paused: a time after all its frames have come to their links.
  Time last_heard(std::size_t function);
  // Waits until the frames that are now between two functions have left their links. `check` is called
  // meanwhile.
  void drain(const std::function<void()>& check);

 private:
  const Link& link_of(std::uint32_t direction) const { return topology_.links[direction / 2]; }
  // Whether a port leads to the node at its end.
  bool ends_outside(std::uint32_t direction) const {
    return link_of(direction).ports[1 - direction % 2].has_value();
  }

  WorkerSet& worker_set_;
  const Topology& topology_;
  std::deque<MirrorWriter> mirrors_;  // by worker
  std::vector<Cut::Entrance> entrances_;
  std::vector<std::uint32_t> directions_;
  std::map<std::uint32_t, Gate> gates_;
  std::set<std::uint32_t> held_;
};

}  // namespace linksmith::shadow::inline tap
