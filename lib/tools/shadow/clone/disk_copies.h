// Copies a running machine's disks, with QEMU's mirror jobs. Unlike a backup job, a mirror whose target
// fails never fails the guest's own writes.
#pragma once

#include <span>

#include "core/immovable.h"
#include "tools/shadow/clone/clone_command.h"
#include "tools/shadow/clone/qmp.h"

namespace linksmith::shadow::inline clone {

std::vector<Disk> disks_of(Qmp& qmp);

// The methods throw a RunError if a copy has failed. The destructor removes the jobs and nodes from QEMU.
class DiskCopies : Immovable {
 public:
  explicit DiskCopies(Qmp& qmp) : qmp_(qmp) {}
  ~DiskCopies();

  // `file` must already have the disk's size.
  void start(const Disk& disk, const Descriptor& file);
  // Whether all copies have caught up with the guest's writes.
  bool are_close() { return all_are("ready"); }
  // Call while the machine is paused. Once are_finished() is true, the copies match the disks as they are
  // now.
  void finish();
  bool are_finished() { return all_are("concluded"); }

 private:
  bool all_are(std::string_view status);

  Qmp& qmp_;
  std::vector<std::string> names_;  // each names both a job and its target node
};

}  // namespace linksmith::shadow::inline clone
