// Derives a clone's QEMU command line from the original's. The devices stay, and their back ends are
// replaced: networks, disks, serial ports and shared memory. An option that is not known to be safe is
// refused, so that no clone can reach production.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/lab/qemu_command.h"

namespace linksmith::shadow::inline clone {

// A disk or other medium of the machine. Lists of them are in QEMU's order.
struct Disk {
  std::string node;
  bool is_drive;  // given by -drive or a shorthand such as -hda, and not by -blockdev
  std::uint64_t size;
};

struct Original {
  std::vector<std::string> words;
  // For each of the node's links: the id of its -netdev, or else the port that leads to it.
  std::vector<std::string> netdevs;
  std::vector<Disk> disks;
};

struct CloneCommand {
  QemuCommand qemu;                             // the directory and disk descriptors are not set
  std::vector<std::string> hardware_addresses;  // by link; empty where QEMU chose the MAC address
};

// The clone starts paused and waits for an incoming migration. Throws an InputError.
CloneCommand clone_command(const Original& original);

}  // namespace linksmith::shadow::inline clone
