#include "io/port/eal.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <rte_eal.h>
#include <rte_errno.h>
#include <rte_log.h>
#include <rte_version.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <functional>
#include <sstream>

#include "core/decimal_value.h"
#include "core/machine.h"

namespace linksmith::inline port {
namespace {

// Memory for rings, drivers and the EAL itself.
constexpr std::uint64_t other_bytes = 96 * mebibyte;
constexpr off_t log_size = 4 * mebibyte;

bool mentions(const std::vector<std::string>& arguments, std::initializer_list<std::string_view> options) {
  return std::ranges::any_of(arguments, [&](const std::string& argument) {
    return std::ranges::any_of(options,
                               [&](std::string_view option) { return argument.starts_with(option); });
  });
}

std::vector<std::string> arguments_for(const EalOptions& options) {
  const std::vector<std::string>& extra = options.extra.value;
  check_eal_arguments(options.extra);
  std::vector<std::string> arguments{"linksmith", "--lcores", fmt::format("0@{}", options.worker_cpu)};
  // From 25.11 on, the EAL refuses an option that is given twice.
  const auto add = [&](std::initializer_list<std::string> words) {
    if (!mentions(extra, {*words.begin()})) arguments.insert(arguments.end(), words);
  };
  add({"--no-shconf"});
  if (!mentions(extra, {"--telemetry"})) add({"--no-telemetry"});
  const bool wants_huge_pages = mentions(extra, {"--in-memory", "--socket-", "--huge-", "--single-file"});
  if (mentions(extra, {"--no-huge"}) || (options.pci_devices.empty() && !wants_huge_pages)) {
    add({"--no-huge"});
    add({"-m", std::to_string((options.pool_bytes + other_bytes) / mebibyte)});
  } else if (!mentions(extra, {"--huge-", "--legacy-mem"})) {
    add({"--in-memory"});
  }
  if (options.pci_devices.empty()) add({"--no-pci"});
  for (const std::string& device : options.pci_devices) arguments.insert(arguments.end(), {"-a", device});
  arguments.insert(arguments.end(), extra.begin(), extra.end());
  return arguments;
}

// The log is a fixed-size memfd, so that a driver that logs endlessly cannot exhaust memory.
File open_log() {
  const int log = checked(memfd_create("dpdk-log", MFD_CLOEXEC | MFD_ALLOW_SEALING), "keep DPDK's log");
  File file(fdopen(log, "w"));
  checked(file ? ftruncate(log, log_size) : -1, "keep DPDK's log");
  checked(fcntl(log, F_ADD_SEALS, F_SEAL_GROW), "keep DPDK's log");
  return file;
}

// Prefers the driver's message, which names the cause. The EAL and the buses only add that the driver failed.
std::string complaint_in(const std::string& log) {
  const auto is_general = [](const std::string& line) {
    return mentions({line}, {"EAL: ", "vdev_probe", "VDEV_BUS: ", "PCI_BUS: "});
  };
  std::string last;
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    if (!trimmed(line).empty() && (!is_general(line) || last.empty() || is_general(last)))
      last = trimmed(line);
  }
  return last.empty() ? "" : fmt::format(" (DPDK: {})", last);
}

// The EAL calls exit() over some arguments, while its messages go to the log. This runs then, if it is set.
std::function<void()> on_exit_in_eal;

}  // namespace

void check_eal_arguments(const Placed<std::vector<std::string>>& extra) {
  // DPDK panics if it is pinned to a CPU that the process may not use.
  if (mentions(extra.value, {"-l", "-c", "-s", "-S", "--lc", "--main-lcore"}))
    throw InputError(extra.place, "choose CPUs with cores (--cores), not with EAL arguments");
}

StreamRedirect::StreamRedirect(std::FILE* stream, int target)
    : stream_(stream), original_(dup(fileno(stream))) {
  point_at(target);
}

StreamRedirect::~StreamRedirect() { point_at(original_.get()); }

void StreamRedirect::point_at(int target) const {
  static_cast<void>(std::fflush(stream_));
  dup2(target, fileno(stream_));
}

Eal::Eal(const EalOptions& options)
    : arguments_(arguments_for(options)), log_(open_log()), verbose_(options.verbose) {
  if (options.verbose) fmt::print(stderr, "linksmith: starting DPDK as: {}\n", fmt::join(arguments_, " "));
  rte_openlog_stream(options.verbose ? stderr : log_.get());
  // rte_eal_init() pins this thread, and later threads and child processes would inherit the affinity.
  const std::vector<unsigned> cpus = allowed_cpus();
  const int parsed = initialise();
  const int error = rte_errno;
  set_thread_affinity(cpus);
  start_log_ = read_log();
  if (parsed >= 0 && static_cast<std::size_t>(parsed) + 1 == arguments_.size()) return;

  rte_openlog_stream(stderr);
  const std::string details = options.verbose ? "" : complaint_in(start_log_) + "; -v shows its log";
  if (!options.extra.value.empty() && (parsed >= 0 || error == EINVAL)) {
    throw InputError(options.extra.place, fmt::format("DPDK does not accept '{}'{}",
                                                      fmt::join(options.extra.value, " "), details));
  }
  throw RunError(
      fmt::format("cannot start DPDK{}{}", details,
                  mentions(arguments_, {"--no-huge"})
                      ? ""
                      : ". It needs huge pages here, and 'linksmith doctor' says how to reserve them"));
}

int Eal::initialise() {
  std::vector<char*> pointers;
  pointers.reserve(arguments_.size() + 1);
  for (std::string& argument : arguments_) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  const Descriptor errors(dup(STDERR_FILENO));
  on_exit_in_eal = [&] {
    static_cast<void>(std::fflush(nullptr));
    dup2(errors.get(), STDERR_FILENO);
    fmt::print(stderr, "linksmith: --eal: DPDK ended the program over its arguments{}; -v shows its log\n",
               last_error());
    _exit(static_cast<int>(ExitStatus::bad_input));
  };
  static_cast<void>(std::atexit([] {
    if (on_exit_in_eal) on_exit_in_eal();
  }));
  const OutputCapture captured = capture_output();
  const int parsed = rte_eal_init(static_cast<int>(arguments_.size()), pointers.data());
  on_exit_in_eal = nullptr;
  return parsed;
}

// rte_eal_cleanup() is skipped: it frees memory that DPDK's interrupt thread may still use, without stopping
// that thread. The ports are already closed, and process exit releases everything else.
Eal::~Eal() { rte_openlog_stream(stderr); }

OutputCapture Eal::capture_output() const {
  const int sink = fileno(verbose_ ? stderr : log_.get());
  return {{stdout, sink}, {stderr, sink}};
}

std::string Eal::read_log() {
  static_cast<void>(std::fflush(log_.get()));
  const long end = lseek(fileno(log_.get()), 0, SEEK_CUR);
  std::string text(static_cast<std::size_t>(std::max(end - log_read_, 0L)), '\0');
  if (pread(fileno(log_.get()), text.data(), text.size(), log_read_) < 0) return "";
  log_read_ = end;
  return text;
}

std::string Eal::last_error() { return complaint_in(read_log()); }

std::string Eal::probe_error(const std::string& address) const {
  // The EAL gives up on each device with such a line.
  constexpr std::string_view verdict = " cannot be used";
  const std::string_view log = start_log_;
  const std::size_t end = log.find(address + std::string(verdict));
  if (end == std::string_view::npos) return "";
  const std::size_t before = log.rfind(verdict, end);
  const std::size_t start = before == std::string_view::npos ? 0 : before + verdict.size();
  return complaint_in(std::string(log.substr(start, std::max(log.rfind('\n', end) + 1, start) - start)));
}

std::string dpdk_version() { return rte_version(); }

}  // namespace linksmith::inline port
