// A node that is a QEMU virtual machine.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"
#include "core/quantities.h"

namespace linksmith::inline topology {

enum class Accelerator : std::uint8_t { automatic, kvm, tcg };
inline constexpr auto accelerator_names = std::to_array<std::string_view>({"auto", "kvm", "tcg"});

// All paths are absolute.
struct Machine {
  bool is_already_running() const noexcept { return !qmp.empty(); }

  Place place;
  bool has_shell = true;  // a root shell on the second serial port

  // For a VM that is already running.
  std::filesystem::path qmp{};
  std::vector<std::string> netdevs{};  // QEMU's ids, in the order of the node's links

  // For a VM that linksmith starts.
  std::filesystem::path kernel{};
  std::filesystem::path initrd{};
  std::string append{};
  std::vector<std::filesystem::path> disks{};
  std::uint64_t memory = 256 * mebibyte;
  std::uint64_t cpus = 1;
  Accelerator accelerator = Accelerator::automatic;
  std::vector<std::string> arguments{};
  std::vector<std::filesystem::path> files{};  // copied into the guest
  Duration boot_timeout = std::chrono::minutes(2);
};

}  // namespace linksmith::inline topology
