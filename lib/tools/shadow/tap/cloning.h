// Takes the snapshots of several functions so that they fit together. It runs in the network's own process,
// so whatever becomes of the shadow, every machine is resumed and every held frame released.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "tools/shadow/clone/snapshot.h"
#include "tools/shadow/tap/gates.h"

namespace linksmith::shadow::inline tap {

// A function that is a namespace has no QMP, and only a snapshot point.
struct Sitter {
  std::string name;
  std::optional<Qmp> qmp{};
  std::vector<Disk> disks{};
  SnapshotFiles files{};
};

struct CloneOptions {
  SnapshotMethod method;
  Duration longest_hold;
  bool coordinated;  // otherwise nothing is held
};

struct Sitting {
  Time point{};
  Duration paused{};
  HoldFigures held{};
  std::uint64_t bytes = 0;
};

class Cloning : Immovable {
 public:
  // Starts at once. The sitters are in the order of the gates' functions, and both must outlive it.
  Cloning(Gates& gates, std::span<Sitter> sitters, const CloneOptions& options);
  // Gives it up, and waits until the machines are as they were.
  ~Cloning();

  bool has_ended() const noexcept { return ended_; }
  // The rest are for when it has. Empty if it has not failed.
  const std::string& failure() const noexcept { return failure_; }
  const std::vector<Sitting>& sittings() const noexcept { return sittings_; }

 private:
  void carry_out();
  // Runs `step` for each function, in the cut's order and so many at a time. A failure ends them all.
  void for_each(std::size_t at_a_time, const std::function<void(std::size_t)>& step);
  void take_turn(std::size_t function);
  void enter(std::size_t function, Cut::Phase phase);
  void check_bounds(std::size_t function);
  void check() const;
  void fail(const std::string& why);

  Gates& gates_;
  std::span<Sitter> sitters_;
  CloneOptions options_;
  std::mutex mutex_;  // for the gates, the cut and the failure
  Cut cut_;
  std::vector<std::unique_ptr<Snapshot>> snapshots_;
  std::vector<Time> deadlines_;  // of the functions' turns
  std::vector<Sitting> sittings_;
  std::string failure_;
  std::atomic<bool> failed_ = false;
  std::atomic<bool> ended_ = false;
  std::jthread thread_;
};

}  // namespace linksmith::shadow::inline tap
