// Saves the memory, devices and disks of one running machine, as they were at one moment.
#pragma once

#include <functional>
#include <memory>

#include "tools/shadow/clone/disk_copies.h"
#include "tools/shadow/clone/pump.h"
#include "tools/shadow/clone/receive_queues.h"
#include "tools/shadow/clone/snapshot_method.h"

namespace linksmith::shadow::inline clone {

struct SnapshotFiles {
  Descriptor memory;
  std::vector<Descriptor> disks;
};

// Its steps are called in their order, and throw a RunError. Whenever it goes, the machine runs, and QEMU's
// settings are as they were.
class Snapshot : Immovable {
 public:
  // It is called while a step waits, and throws to give up.
  using Check = std::function<void()>;

  // What it is given must outlive it. `patience` is for a file that takes nothing.
  Snapshot(Qmp& qmp, SnapshotMethod method, Duration patience, Check check);
  ~Snapshot();

  // These two do all that can be done while the machine runs.
  void copy_disks(std::span<const Disk> disks, std::span<const Descriptor> files);
  void copy_memory(const Descriptor& file);
  // For just before and just after frames stop being sent to it. The second waits until it has them all.
  void expect_hold();
  void settle();
  void pause();
  void save_and_resume();
  // Waits until the files are whole. Returns the size of the memory's.
  std::uint64_t finish();

  // At any step: lets the machine run as soon as it can.
  void give_up() noexcept;

 private:
  void configure();
  void start_migration();
  void copy_ahead();
  // Throws if the migration or its file has failed.
  Json progress();
  void wait_until(const std::function<bool()>& condition, Duration rest);
  void resume_unsaved();
  void restore();

  Qmp& qmp_;
  SnapshotMethod method_;
  Duration patience_;
  Check check_;
  DiskCopies disks_{qmp_};
  ReceiveQueues queues_{qmp_};
  Json capabilities_before_;
  Json parameters_before_;
  std::unique_ptr<Pump> pump_;
  bool migrates_ = false;
  bool may_be_paused_ = false;
  bool has_given_up_ = false;
};

}  // namespace linksmith::shadow::inline clone
