#include "core/machine.h"

#include <fmt/format.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <limits>
#include <sstream>

#include "core/error.h"

namespace linksmith::inline core {
namespace {

std::uint64_t host_memory() {
  std::ifstream figures("/proc/meminfo");
  for (std::string word; figures >> word;) {
    std::uint64_t kibibytes = 0;
    if (word == "MemAvailable:" && figures >> kibibytes) return kibibytes * kibibyte;
  }
  throw RunError("cannot tell how much memory is free: /proc/meminfo gives no MemAvailable");
}

// The lowest memory.max of this process's cgroup and its ancestors.
std::uint64_t cgroup_memory_limit() {
  std::uint64_t least = std::numeric_limits<std::uint64_t>::max();
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::")) continue;
    std::filesystem::path group = "/sys/fs/cgroup";
    for (const std::filesystem::path& step : std::filesystem::path(line.substr(3))) {
      group /= step.relative_path();
      std::uint64_t limit = 0;
      if (std::ifstream(group / "memory.max") >> limit) least = std::min(least, limit);
    }
  }
  return least;
}

}  // namespace

std::vector<unsigned> allowed_cpus() {
  cpu_set_t set;
  checked(sched_getaffinity(0, sizeof set, &set), "read the CPU affinity");
  std::vector<unsigned> cpus;
  for (unsigned cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &set)) cpus.push_back(cpu);
  }
  return cpus;
}

std::vector<unsigned> reachable_cpus() {
  const std::vector<unsigned> allowed = allowed_cpus();
  std::vector<unsigned> wanted = cpus_in(kernel_setting("/sys/devices/system/cpu/isolated"));
  wanted.insert(wanted.end(), allowed.begin(), allowed.end());
  // The kernel drops any CPU that the cgroup forbids.
  set_thread_affinity(wanted);
  std::vector<unsigned> reachable = allowed_cpus();
  set_thread_affinity(allowed);
  return reachable;
}

void set_thread_affinity(std::span<const unsigned> cpus) {
  cpu_set_t set;
  CPU_ZERO(&set);
  for (const unsigned cpu : cpus) CPU_SET(cpu, &set);
  checked(sched_setaffinity(0, sizeof set, &set), "set the CPU affinity");
}

// An unprivileged user can only request a short time slice, which since Linux 6.12 also cuts wake-up latency.
void raise_thread_priority() {
  struct {
    std::uint32_t size = sizeof *this;
    std::uint32_t policy = SCHED_FIFO;
    std::uint64_t flags = 0;
    std::int32_t nice = 0;
    std::uint32_t priority = 1;
    std::array<std::uint64_t, 3> times{};  // the first is the time slice, in nanoseconds
  } attributes;
  if (syscall(SYS_sched_setattr, 0, &attributes, 0) == 0) return;
  attributes = {
      .policy = SCHED_OTHER, .nice = getpriority(PRIO_PROCESS, 0), .priority = 0, .times = {100'000}};
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

std::vector<unsigned> cpus_of_numa_node(unsigned node) {
  return cpus_in(kernel_setting(fmt::format("/sys/devices/system/node/node{}/cpulist", node)));
}

std::optional<unsigned> numa_node_of_pci_device(const std::string& address) {
  int node = -1;
  std::istringstream(kernel_setting(fmt::format("/sys/bus/pci/devices/{}/numa_node", address))) >> node;
  return node < 0 ? std::nullopt : std::optional(static_cast<unsigned>(node));
}

std::string kernel_setting(const std::filesystem::path& path) {
  std::string line;
  std::getline(std::ifstream(path), line);
  return line;
}

std::vector<unsigned> cpus_in(const std::string& list) {
  std::vector<unsigned> cpus;
  std::istringstream words(list);
  for (unsigned first = 0; words >> first; words.ignore()) {
    unsigned last = first;
    if (words.peek() == '-') words.ignore() >> last;
    while (first <= last) cpus.push_back(first++);
  }
  return cpus;
}

CpuTicks cpu_ticks() {
  const std::vector<unsigned> cpus = allowed_cpus();
  CpuTicks ticks;
  std::ifstream table("/proc/stat");
  for (std::string line; std::getline(table, line) && line.starts_with("cpu");) {
    std::istringstream fields(line.substr(3));
    if (unsigned cpu = 0; line[3] == ' ' || !(fields >> cpu) || !std::ranges::binary_search(cpus, cpu))
      continue;
    // Columns 4 and 5 are idle and iowait. The guest columns after the eighth are included in earlier ones.
    for (std::uint64_t column = 1, count = 0; column <= 8 && fields >> count; ++column) {
      ticks.all += count;
      ticks.idle += column == 4 || column == 5 ? count : 0;
    }
  }
  return ticks;
}

std::uint64_t mapped_memory() {
  std::uint64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  return pages * static_cast<std::uint64_t>(getpagesize());
}

std::uint64_t unmapped_address_space() {
  rlimit address_space{};
  checked(getrlimit(RLIMIT_AS, &address_space), "read the limit on memory");
  return address_space.rlim_cur - std::min(address_space.rlim_cur, mapped_memory());
}

std::uint64_t available_memory() {
  return std::min({host_memory(), cgroup_memory_limit(), unmapped_address_space()});
}

RaisedFileLimit::RaisedFileLimit() noexcept {
  getrlimit(RLIMIT_NOFILE, &before_);
  const rlimit most{before_.rlim_max, before_.rlim_max};
  setrlimit(RLIMIT_NOFILE, &most);
}

RaisedFileLimit::~RaisedFileLimit() { setrlimit(RLIMIT_NOFILE, &before_); }

std::string kernel_name() {
  utsname names{};
  checked(uname(&names), "read the kernel's version");
  return fmt::format("{} {} {}", names.sysname, names.release, names.machine);
}

}  // namespace linksmith::inline core
