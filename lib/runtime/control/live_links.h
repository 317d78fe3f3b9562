// The current state of a running network's links, and the ways to change it. Every change is atomic.
#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <vector>

#include "model/topology_revision.h"
#include "report/live_stats.h"
#include "runtime/control/change_history.h"
#include "runtime/emulator/emulator.h"

namespace linksmith::inline control {

// The methods are thread-safe. A change that fails throws an Error and has no effect.
class LiveLinks {
 public:
  struct Outcome {
    Topology topology;                      // after the change
    std::vector<std::uint32_t> directions;  // the directions that changed
    std::vector<std::string> warnings;
    std::map<std::uint32_t, std::set<std::string>> named_rules{};  // as in TopologyRevision
  };

  // `emulator` and `lab` must outlive this object. `lab` is null if the network has no lab.
  LiveLinks(Topology topology, std::vector<Taps> taps, Emulator& emulator, Lab* lab);

  // Sets time 0 of the run to now. Call it once.
  void begin();
  // Time 0 of the run. Before begin(), the time of construction.
  Time began() const noexcept { return began_; }

  // File names in `keys` are relative to `directory`.
  Outcome set(const std::string& link, Action::Sides sides, const std::vector<LinkFlag>& keys,
              const std::filesystem::path& directory);
  Outcome add(const std::string& name, Action::Sides sides, const std::vector<LinkFlag>& keys,
              const std::optional<std::string>& before, const std::filesystem::path& directory);
  Outcome add_link(const std::string& name, LinkWiring wiring, Action::Sides sides,
                   const std::vector<LinkFlag>& keys, const std::filesystem::path& directory);
  Outcome remove(const std::string& names, Action::Sides sides);
  // Rewinds all links if `link` is nullopt.
  Outcome rewind(const std::optional<std::string>& link, Action::Sides sides);
  // Changes the links to match `file`, with those of its events that are already past applied.
  Outcome reload(Topology file);

  // The directions that `names` select, each with the names of its rules; none stand for all of it. With
  // `crosses_once`, a whole LAN gives only its up legs, which every frame on it crosses once.
  Selection select(const std::string& names, Action::Sides sides, bool crosses_once);
  // Returns a topology whose initial state is the network's current state.
  Topology saved();

  // Keeps changes from happening, so that the emulator's directions stay the same.
  [[nodiscard]] std::unique_lock<std::mutex> hold() { return std::unique_lock(mutex_); }
  // Call these three only during hold(), or when no more changes can happen.
  const Topology& latest() const noexcept { return topology_; }
  // The current keys, indexed by direction.
  std::vector<Conditions> keys();
  // Adds the changes, and leaves out the removed links that never had a packet.
  void add_history(RunResult& result) const;

 private:
  // Copies the workers' current keys into the topology. Returns the time since time 0; negative before that.
  Duration catch_up();
  void refuse_if_journalled(bool replaces_patterns) const;
  std::vector<Taps> taps_for(const Topology& next) const;
  bool has_link_of(std::uint32_t direction) const noexcept;
  Outcome commit(TopologyRevision revision, Time scheduled_until = never);
  // Gives each worker its revisions. Returns the time at which each worker applied them.
  std::vector<Time> apply(const Topology& next, std::span<const Revision> revisions,
                          std::span<const std::uint64_t> memory,
                          std::map<std::uint32_t, std::vector<PatternUse>>& patterns);

  std::mutex mutex_;
  Topology topology_;
  std::vector<Taps> taps_;
  std::vector<DirectionSettings> settings_;
  Emulator& emulator_;
  Lab* lab_;
  std::atomic<Time> began_;
  bool begun_ = false;
  std::vector<Time> caught_up_at_;  // by worker
  ChangeHistory history_;
  std::map<std::uint32_t, Time> patterns_replaced_;
};

}  // namespace linksmith::inline control
