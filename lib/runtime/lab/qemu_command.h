// Builds the QEMU command line with which a lab starts a VM.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace linksmith::inline lab {

struct LabPlan;

// QEMU inherits these descriptors, numbered from `first_descriptor`: QMP, the shell's serial port, a TAP for
// each of the node's links, the spare TAPs, and the disks.
struct QemuCommand {
  static constexpr int first_descriptor = 3;
  static constexpr int first_tap = first_descriptor + 2;

  std::vector<std::string> words{};
  std::filesystem::path directory{};
  std::size_t spare_taps = 0;  // TAPs that are not connected to a link
  std::vector<int> disks{};    // descriptors of the process that makes the lab
};

// The QEMU options for the QMP and shell descriptors. The shell's chardev has the id `shell_device`.
std::vector<std::string> qemu_channels();
inline constexpr const char* shell_device = "linksmith-shell";

// Escapes the value of a QEMU option by doubling its commas.
std::string qemu_value(const std::string& text);

// `host` must be a VM that the lab starts. Throws an Error, with the place in the file, if a file is missing
// or KVM is requested but unusable.
QemuCommand qemu_command(const LabPlan& plan, std::uint32_t host);

}  // namespace linksmith::inline lab
