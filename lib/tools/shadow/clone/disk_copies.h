// Copies a running machine's disks, with QEMU's mirror jobs. Unlike a backup job, a mirror whose target
// fails never fails the guest's own writes.
#pragma once

#include <span>

#include "core/immovable.h"
#include "tools/shadow/clone/clone_command.h"
#include "tools/shadow/clone/qmp.h"

namespace linksmith::shadow::inline clone {

std::vector<Disk> disks_of(Qmp& qmp);

// Its methods throw a RunError if a copy has failed. Nothing of it stays in QEMU.
class DiskCopies : Immovable {
 public:
  explicit DiskCopies(Qmp& qmp) : qmp_(qmp) {}
  ~DiskCopies();

  // The file has the disk's size.
  void start(const Disk& disk, const Descriptor& file);
  // Whether all have caught up with the guest.
  bool are_close() { return all_are("ready"); }
  // For while the machine is paused: the copies stay as the disks are now, once are_finished().
  void finish();
  bool are_finished() { return all_are("concluded"); }

 private:
  bool all_are(std::string_view status);

  Qmp& qmp_;
  std::vector<std::string> names_;  // of a job and its target alike
};

}  // namespace linksmith::shadow::inline clone
