// How a lab starts a virtual machine.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace linksmith::inline lab {

struct LabPlan;

// QEMU finds these descriptors open, in this order, from `first_descriptor` on: QMP, the shell's serial port,
// a TAP for each of the node's links, the spare TAPs, and the disks.
struct QemuCommand {
  static constexpr int first_descriptor = 3;
  static constexpr int first_tap = first_descriptor + 2;

  std::vector<std::string> words{};
  std::filesystem::path directory{};
  std::size_t spare_taps = 0;  // that lead nowhere
  std::vector<int> disks{};    // descriptors of the process that makes the lab
};

// The options that join QEMU to the first two descriptors. The shell's is the character device of this name.
std::vector<std::string> qemu_channels();
inline constexpr const char* shell_device = "linksmith-shell";

// A comma within the value of one of QEMU's options is written twice.
std::string qemu_value(const std::string& text);

// For a host that is a machine which the lab starts. Throws an Error, with the place, if a file is missing or
// KVM was asked for and is not usable.
QemuCommand qemu_command(const LabPlan& plan, std::uint32_t host);

}  // namespace linksmith::inline lab
