// Takes a consistent set of snapshots of several functions. This runs in production's own process, so every
// machine is resumed and every held frame is released even if the shadow's process dies.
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

// A function to clone. One that is a namespace has no QMP connection, and gets only a snapshot point.
struct CloneSource {
  std::string name;
  std::optional<Qmp> qmp{};
  std::vector<Disk> disks{};
  SnapshotFiles files{};
};

struct CloneOptions {
  SnapshotMethod method;
  Duration longest_hold;
  bool coordinated;  // if false, no frames are held
};

struct SnapshotResult {
  Time point{};
  Duration paused{};
  HoldFigures held{};
  std::uint64_t bytes = 0;
};

class Cloning : Immovable {
 public:
  // Starts at once. `sources` is in the order of the gates' functions. Both must outlive this object.
  Cloning(Gates& gates, std::span<CloneSource> sources, const CloneOptions& options);
  // Aborts the cloning, and waits until the machines are restored.
  ~Cloning();

  bool has_ended() const noexcept { return ended_; }
  // Call these only after has_ended(). failure() is empty on success.
  const std::string& failure() const noexcept { return failure_; }
  const std::vector<SnapshotResult>& snapshot_results() const noexcept { return snapshot_results_; }

 private:
  void carry_out();
  // Runs `step` for each function in the cut's order, `at_a_time` in parallel. One failure aborts them all.
  void for_each(std::size_t at_a_time, const std::function<void(std::size_t)>& step);
  void take_turn(std::size_t function);
  void enter(std::size_t function, ConsistentCut::Phase phase);
  void check_bounds(std::size_t function);
  void check() const;
  void fail(const std::string& why);

  Gates& gates_;
  std::span<CloneSource> sources_;
  CloneOptions options_;
  std::mutex mutex_;  // guards the gates, the cut and the failure
  ConsistentCut cut_;
  std::vector<std::unique_ptr<Snapshot>> snapshots_;
  std::vector<Time> deadlines_;  // by function: when its pause must be over
  std::vector<SnapshotResult> snapshot_results_;
  std::string failure_;
  std::atomic<bool> failed_ = false;
  std::atomic<bool> ended_ = false;
  std::jthread thread_;
};

}  // namespace linksmith::shadow::inline tap
