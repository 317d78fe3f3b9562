// Saves the memory, devices and disks of one running machine, as they were at one moment.
#pragma once

#include <functional>
#include <memory>

#include "tools/shadow/clone/disk_copies.h"
#include "tools/shadow/clone/receive_queues.h"
#include "tools/shadow/clone/snapshot_method.h"
#include "tools/shadow/clone/snapshot_writer.h"

namespace linksmith::shadow::inline clone {

struct SnapshotFiles {
  Descriptor memory;
  std::vector<Descriptor> disks;
};

// Call the steps in the order of their declarations; they throw a RunError. The destructor always leaves the
// machine running, with QEMU's migration settings restored.
class Snapshot : Immovable {
 public:
  // Called while a step waits. It throws to abort the step.
  using Check = std::function<void()>;

  // `qmp` must outlive the snapshot. `patience` is the timeout for a stalled write to the file.
  Snapshot(Qmp& qmp, SnapshotMethod method, Duration patience, Check check);
  ~Snapshot();

  // These two steps do all the work that is possible while the machine runs.
  void copy_disks(std::span<const Disk> disks, std::span<const Descriptor> files);
  void copy_memory(const Descriptor& file);
  // Call these just before and just after frames to the machine are held. settle() waits until the guest has
  // received the earlier frames.
  void expect_hold();
  void settle();
  void pause();
  void save_and_resume();
  // Waits until the files are complete. Returns the size of the memory file.
  std::uint64_t finish();

  // Aborts at any step, and resumes the machine as soon as possible.
  void give_up() noexcept;

 private:
  void configure();
  void start_migration();
  void copy_ahead();
  // Returns the migration's status. Throws if the migration or its file has failed.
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
  std::unique_ptr<SnapshotWriter> writer_;
  bool migrates_ = false;
  bool may_be_paused_ = false;
  bool has_given_up_ = false;
};

}  // namespace linksmith::shadow::inline clone
