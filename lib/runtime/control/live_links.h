// The links of a running network as they are now, and changes to them. A change is whole or not at all.
#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <vector>

#include "model/revising.h"
#include "runtime/control/change_history.h"
#include "runtime/emulator/emulator.h"

namespace linksmith::inline control {

// Its methods are for any thread. A change that cannot be made throws an Error, and leaves all as it was.
class LiveLinks {
 public:
  struct Outcome {
    Topology topology;                      // as it is now
    std::vector<std::uint32_t> directions;  // that changed
    std::vector<std::string> warnings;
  };

  // All that it is given but `topology` must outlive it. `lab` is null if there is none.
  LiveLinks(Topology topology, const PortPlan& ports, std::vector<Taps> taps, Emulator& emulator, Lab* lab);

  // Time 0. Call it once.
  void begin();
  // Until begin(), when it was made.
  Time began() const noexcept { return began_; }

  // Files are relative to `directory`.
  Outcome set(const std::string& link, Action::Sides sides, const std::vector<LinkFlag>& keys,
              const std::filesystem::path& directory);
  // With no link, all.
  Outcome rewind(const std::optional<std::string>& link, Action::Sides sides);
  // To what the file says, with the events that are past.
  Outcome reload(Topology file);

  // By direction.
  std::vector<Conditions> keys();
  // One that starts as this network is now.
  Topology saved();

  // These two are for when nothing changes it any more.
  const Topology& latest() const noexcept { return topology_; }
  void add_history(RunResult& result) const;

 private:
  // Returns the time of the schedule that it has come to; negative before time 0.
  Duration catch_up();
  void refuse_if_journalled(bool replaces_patterns) const;
  Outcome commit(TopologyRevision revision, Time scheduled_until = never);
  // Gives each worker its revisions. Returns when each took them, by worker.
  std::vector<Time> apply(std::span<const Revision> revisions, std::span<const std::uint64_t> memory,
                          std::map<std::uint32_t, std::vector<PatternUse>>& patterns);

  std::mutex mutex_;
  Topology topology_;
  const PortPlan& ports_;
  std::vector<Taps> taps_;
  std::vector<DirectionSettings> settings_;
  Emulator& emulator_;
  Lab* lab_;
  std::atomic<Time> began_;
  bool begun_ = false;
  ChangeHistory history_;
  std::map<std::uint32_t, Time> patterns_replaced_;
};

}  // namespace linksmith::inline control
