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

// Reads CLOCK_MONOTONIC_RAW, which NTP neither steps nor slews. DPDK's own estimate of the TSC frequency can
// be wrong by 0.25%, and a tester that shared the error could not detect it.
inline Time machine_time() noexcept {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_RAW, &time);
  return Time(to_duration(time));
}

// The machine time of the Unix epoch, for converting kernel timestamps. It moves when the wall clock is
// slewed or set. Preemption can only make a sample too late, so this takes the minimum of several.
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
// The CPUs that the thread could be pinned to: allowed_cpus(), plus any isolated CPUs in its cgroup.
std::vector<unsigned> reachable_cpus();
void set_thread_affinity(std::span<const unsigned> cpus);
// Requests SCHED_FIFO, or failing that a short time slice, for the calling thread, which must mostly sleep.
void raise_thread_priority();

// Empty if the machine has no such node.
std::vector<unsigned> cpus_of_numa_node(unsigned node);
// Returns nullopt if the firmware does not report a node.
std::optional<unsigned> numa_node_of_pci_device(const std::string& address);

// The first line of a file in /proc or /sys; empty if there is no such file.
std::string kernel_setting(const std::filesystem::path& path);
// Parses a kernel CPU list, such as "0,2-5".
std::vector<unsigned> cpus_in(const std::string& list);

// The bytes that the process can use without swapping or exceeding its cgroup limit.
std::uint64_t available_memory();
// The address space left under `ulimit -v`, in bytes. Without a limit, the result is huge.
std::uint64_t unmapped_address_space();
// The virtual memory size of this process, in bytes.
std::uint64_t mapped_memory();

// Clock ticks since boot, summed over the CPUs that the calling thread may run on.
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

// Raises the soft limit on open files (RLIMIT_NOFILE) to the hard limit, until it is destroyed.
class RaisedFileLimit : Immovable {
 public:
  RaisedFileLimit() noexcept;
  ~RaisedFileLimit();

 private:
  rlimit before_{};
};

// Such as "Linux 6.1.0-28-amd64 x86_64".
std::string kernel_name();

}  // namespace linksmith::inline core
