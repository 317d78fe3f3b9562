// From the command line of a machine to that of its clone. The devices stay, and everything behind them is
// replaced: networks, disks, serial ports, shared memory. An option that is not known to be safe is refused,
// so that no clone keeps a way to production.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/lab/qemu_command.h"

namespace linksmith::shadow::inline clone {

// A medium that the machine has, in QEMU's order.
struct Disk {
  std::string node;
  bool is_drive;  // given by -drive or a short form of it, and not by -blockdev
  std::uint64_t size;
};

struct Original {
  std::vector<std::string> words;
  // By the node's links: the id of the network back end, or else the port that leads to it.
  std::vector<std::string> netdevs;
  std::vector<Disk> disks;
};

struct CloneCommand {
  QemuCommand qemu;                             // without its directory and its disks' descriptors
  std::vector<std::string> hardware_addresses;  // by the node's links; empty where QEMU chose it
};

// The clone waits, paused, for its state. Throws an InputError.
CloneCommand clone_command(const Original& original);

}  // namespace linksmith::shadow::inline clone
