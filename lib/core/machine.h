// What this machine offers the process: its clock, CPUs and memory.
#pragma once

#include <sys/resource.h>

#include <algorithm>
#include <cstdint>
#include <ctime>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/immovable.h"
#include "core/quantities.h"

namespace linksmith::inline core {

constexpr Duration to_duration(const timespec& time) noexcept {
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

// The kernel's calibration of the hardware counter, which NTP neither steps nor slews. DPDK's own estimate of
// the counter's frequency can be wrong by 0.25%, and a tester that shared the error could not see it.
inline Time machine_time() noexcept {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_RAW, &time);
  return Time(to_duration(time));
}

// The machine time at which the wall clock read 0, for the kernel's stamps; it moves as that clock is slewed
// or set. A reading is never early, but is late by any pause of the thread, so this takes the least of
// several.
inline Time wall_clock_epoch(int readings = 3) noexcept {
  Time epoch = never;
  for (; readings > 0; --readings) {
    const Duration wall_clock = std::chrono::system_clock::now().time_since_epoch();
    epoch = std::min(epoch, machine_time() - wall_clock);
  }
  return epoch;
}

// The CPUs that the calling thread may run on, in rising order.
std::vector<unsigned> allowed_cpus();
// Those that it could be moved to. Isolated CPUs are among these, and not among the others.
std::vector<unsigned> reachable_cpus();
void confine_thread(std::span<const unsigned> cpus);
// For the calling thread, which must mostly sleep: it goes before other programs, as far as it may.
void ask_to_wake_promptly();

// Empty if the machine has no such node.
std::vector<unsigned> cpus_of_numa_node(unsigned node);
// Nothing if the firmware does not say.
std::optional<unsigned> numa_node_of_pci_device(const std::string& address);

// The first line of a file in /proc or /sys; empty if there is no such file.
std::string kernel_setting(const std::filesystem::path& path);
// The CPUs in such a line, as in "0,2-5".
std::vector<unsigned> cpus_in(const std::string& list);

// Bytes that can be touched without swapping or passing the control group's limit.
std::uint64_t available_memory();
// What `ulimit -v` leaves this process; without such a limit, more than any machine has.
std::uint64_t unmapped_address_space();
// This process's address space.
std::uint64_t mapped_memory();

// Of the CPUs that the calling thread may run on, since the machine started.
struct CpuTicks {
  std::uint64_t idle = 0;
  std::uint64_t all = 0;

  double idle_share_since(const CpuTicks& before) const noexcept {
    return all == before.all ? 1
                             : (static_cast<double>(idle) - static_cast<double>(before.idle)) /
                                   static_cast<double>(all - before.all);
  }
};
CpuTicks cpu_ticks();

// While it lives, the process may have as many open files as its hard limit allows.
class ManyDescriptors : Immovable {
 public:
  ManyDescriptors() noexcept;
  ~ManyDescriptors();

 private:
  rlimit before_{};
};

// Such as "Linux 6.1.0-28-amd64 x86_64".
std::string kernel_name();

}  // namespace linksmith::inline core
