// A running network's side of `linksmith shadow`: what it tells the shadow, and the gates and snapshots that
// it keeps for as long as that stays connected. docs/control.md gives the methods.
#pragma once

#include <future>
#include <memory>
#include <string>
#include <vector>

#include "engine/team.h"
#include "lab/lab.h"
#include "rpc/protocol.h"

namespace linksmith {

struct CloneOptions;

// For one thread. The team must run for as long as it lives. Its methods throw an Error.
class LiveShadow : Pinned {
 public:
  // `lab` is null if there is none.
  LiveShadow(Team& team, const LabPlan& plan, Lab* lab);
  ~LiveShadow();

  // Starts to mirror. The caller gets the mirrors, and then each machine's files, which are still empty.
  Json attach(const std::vector<std::string>& functions, const std::string& folder, Caller& caller);
  // Starts to fill those.
  void clone(const CloneOptions& options, const Caller& caller);
  // Throws if that has failed.
  Json progress(const Caller& caller);

  bool is_held_by(const Caller& caller) const noexcept {
    return visit_ != nullptr && caller.held.get() == visit_;
  }

  // Waits until the last shadow has been seen off. Returns what the shadows have done to the traffic.
  std::vector<std::string> finish();

 private:
  struct Visit;

  Visit& visit_of(const Caller& caller) const;
  void end(Visit* visit);

  Team& team_;
  const LabPlan& plan_;
  Lab* lab_;
  Visit* visit_ = nullptr;
  std::uint64_t held_frames_ = 0;
  Duration longest_hold_{};
  std::future<void> ending_;  // a snapshot that is given up may take seconds to run out
};

}  // namespace linksmith
