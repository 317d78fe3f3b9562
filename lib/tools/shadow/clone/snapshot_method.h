// The two ways in which QEMU can save the memory of a machine that goes on running.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace linksmith::shadow::inline clone {

// `precopy` saves memory before the pause, and during the pause only the pages that have changed since.
// `background` saves it after the pause, each page before the guest can change it; this needs userfaultfd.
enum class SnapshotMethod : std::uint8_t { precopy, background };
inline constexpr auto snapshot_method_names = std::to_array<std::string_view>({"precopy", "background"});

}  // namespace linksmith::shadow::inline clone
