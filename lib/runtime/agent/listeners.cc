#include "runtime/agent/listeners.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <filesystem>
#include <iterator>
#include <nlohmann/json.hpp>
#include <numeric>
#include <sstream>

#include "core/decimal_value.h"
#include "core/error.h"
#include "core/machine.h"
#include "core/process/child_process.h"
#include "core/rpc/protocol.h"
#include "core/units.h"
#include "runtime/agent/sampler.h"
#include "runtime/agent/tool_output.h"

namespace linksmith::inline agent {
namespace {

std::vector<double> numbers_in(const std::string& text) {
  std::istringstream words(text);
  return {std::istream_iterator<double>(words), {}};
}

bool is_running(const std::string& status) { return status.find("\nVmRSS:") != std::string::npos; }

pid_t process_in_file(const std::filesystem::path& path) {
  const std::vector<double> numbers = numbers_in(text_in(path));
  if (numbers.empty() || numbers[0] < 1 || numbers[0] > 1e9)
    throw RunError(fmt::format("{} cannot be read, or holds no process id", path.string()));
  return static_cast<pid_t>(numbers[0]);
}

pid_t process_named(const std::string& name) {
  std::vector<pid_t> found;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator("/proc")) {
    const auto id = static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
    if (id > 0 && std::filesystem::path(text_in(entry.path() / "cmdline")).filename() == name)
      found.push_back(id);
  }
  if (found.size() == 1) return found[0];
  throw RunError(found.empty() ? fmt::format("no process is named {}", name)
                               : fmt::format("the processes {} are all named {}; use 'service' or 'pid_file'",
                                             fmt::join(found, ", "), name));
}

// A client for the Open vSwitch control socket. Running ovs-appctl for each sample would disturb the switch.
class OvsControl {
 public:
  explicit OvsControl(const std::filesystem::path& folder)
      : socket_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    // The daemon names its pid file and socket after the name under which it was started.
    const std::string name =
        text_in(folder / "ovs-vswitchd-dpdk.pid").empty() ? "ovs-vswitchd" : "ovs-vswitchd-dpdk";
    const std::string path =
        folder / fmt::format("{}.{}.ctl", name, process_in_file(folder / (name + ".pid")));
    sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    checked(connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
            "reach ovs-vswitchd at " + path);
    // ovs-vswitchd does not respond while it allocates a port's memory, which can take seconds.
    const timeval patience{30, 0};
    setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  }

  // Empty if the switch refuses the command.
  std::string ask(std::string_view command, const std::vector<std::string>& arguments = {}) const {
    const std::string request = Json{{"id", 0}, {"method", command}, {"params", arguments}}.dump();
    checked(static_cast<int>(send(socket_.get(), request.data(), request.size(), MSG_NOSIGNAL)),
            "ask ovs-vswitchd");
    std::string reply;
    for (std::array<char, 16 * kibibyte> block; !Json::accept(reply);) {
      const ssize_t size = recv(socket_.get(), block.data(), block.size(), 0);
      if (size <= 0) throw RunError("ovs-vswitchd no longer answers");
      reply.append(block.data(), static_cast<std::size_t>(size));
    }
    const Json result = Json::parse(reply).value("result", Json());
    return result.is_string() ? result.get<std::string>() : "";
  }

 private:
  Descriptor socket_;
};

}  // namespace

void listen_to_process(const ToolValues& inputs) {
  const pid_t id = !inputs.at("pid").empty()        ? static_cast<pid_t>(parse_count(inputs.at("pid")))
                   : !inputs.at("pid_file").empty() ? process_in_file(inputs.at("pid_file"))
                                                    : process_named(inputs.at("name"));
  sample_until_stopped(inputs, [&] {
    clockid_t clock = 0;
    timespec used{};
    const std::string status = text_in(fmt::format("/proc/{}/status", id));
    if (!is_running(status) || clock_getcpuclockid(id, &clock) != 0 || clock_gettime(clock, &used) != 0)
      throw RunError(fmt::format("the process {} does not run", id));
    Readings now{{{"memory_bytes", sum_after(status, "\nVmRSS:") * kibibyte},
                  {"huge_page_bytes", sum_after(status, "\nHugetlbPages:") * kibibyte},
                  {"swap_bytes", sum_after(status, "\nVmSwap:") * kibibyte},
                  {"threads", sum_after(status, "\nThreads:")}}};
    now.shares["cpu"] = {to_seconds(to_duration(used)), to_seconds(machine_time().time_since_epoch())};
    // Only the process's owner may read /proc/PID/io.
    if (const std::string io = text_in(fmt::format("/proc/{}/io", id)); !io.empty())
      now.counters = {{"disk_read_bytes", sum_after(io, "\nread_bytes:")},
                      {"disk_written_bytes", sum_after(io, "\nwrite_bytes:")}};
    return now;
  });
}

void listen_to_host(const ToolValues& inputs) {
  sample_until_stopped(inputs, [] {
    const std::string stat = text_in("/proc/stat");
    const std::string memory = text_in("/proc/meminfo");
    const std::string paging = text_in("/proc/vmstat");
    // The columns are user, nice, system, idle, iowait, irq, softirq and steal.
    std::vector<double> ticks = numbers_in(stat.substr(3, stat.find('\n') - 3));
    ticks.resize(8);
    const double all = std::accumulate(ticks.begin(), ticks.end(), 0.0);
    const auto used = [&](const char* whole, const char* free) {
      return (sum_after(memory, whole) - sum_after(memory, free)) * kibibyte;
    };
    return Readings{{{"memory_bytes", used("MemTotal:", "MemAvailable:")},
                     {"swap_bytes", used("SwapTotal:", "SwapFree:")}},
                    {{"context_switches", sum_after(stat, "\nctxt")},
                     {"disk_read_bytes", sum_after(paging, "\npgpgin") * kibibyte},
                     {"disk_written_bytes", sum_after(paging, "\npgpgout") * kibibyte}},
                    {{"cpu", {all - ticks[3] - ticks[4] - ticks[7], all}},
                     {"soft_interrupt", {ticks[6], all}},
                     {"stolen", {ticks[7], all}}}};
  });
}

void listen_to_interface(const ToolValues& inputs) {
  sample_until_stopped(inputs, [&] {
    // Unlike /sys, /proc/self/net shows the process's current network namespace.
    std::istringstream lines(text_in("/proc/self/net/dev"));
    for (std::string line; std::getline(lines, line);) {
      const std::size_t colon = line.find(':');
      if (colon == std::string::npos || trimmed(line.substr(0, colon)) != inputs.at("name")) continue;
      const std::vector<double> counts = numbers_in(line.substr(colon + 1));
      Readings now;
      std::size_t column = 0;
      for (const std::string name : {"bytes", "packets", "errors", "dropped"}) {
        now.counters["rx_" + name] = counts.at(column);
        now.counters["tx_" + name] = counts.at(8 + column++);
      }
      return now;
    }
    throw RunError(fmt::format("there is no interface {}", inputs.at("name")));
  });
}

void listen_with_capture(const ToolValues& inputs) {
  const std::string path = std::filesystem::path(std::getenv("LINKSMITH_KEEP")) / "capture.pcap";
  const Descriptor file(checked(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600), "write " + path));
  const Descriptor log(checked(memfd_create("tcpdump", MFD_CLOEXEC), "keep tcpdump's words"));
  const auto said = [&] { return text_in(fmt::format("/proc/self/fd/{}", log.get())); };
  // -Z root: tcpdump cannot drop privileges in a user namespace. --immediate-mode: otherwise the last frames
  // would stay in its buffer.
  ChildProcess tcpdump(
      {"tcpdump", "-n", "-Z", "root", "--immediate-mode", "-w", "-", "-i", inputs.at("interface"), "-c",
       count_text(inputs, "count"), "-s", count_text(inputs, "snap"), "--", inputs.at("filter")},
      {.output = file.get(), .errors = log.get()});
  block_sigterm();
  for (bool listening = false; !wait_for_stop(std::chrono::milliseconds(listening ? 500 : 10));) {
    if (tcpdump.status().value_or(0) != 0) break;
    if (listening || said().find("listening on") == std::string::npos) continue;
    listening = true;
    print_active();
  }
  // tcpdump has received the SIGTERM too.
  if (tcpdump.final_status() != 0) {
    const bool lacks_root = said().find("Couldn't change to") != std::string::npos;
    throw RunError(trimmed(said()) + (lacks_root ? "; tcpdump needs real root, not a user namespace's" : ""));
  }
  std::istringstream lines(said());
  for (std::string line; std::getline(lines, line);) {
    if (line.ends_with(" captured")) print_metric("captured", numbers_in(line).at(0), "frames");
    if (line.ends_with(" dropped by kernel")) print_metric("missed", numbers_in(line).at(0), "frames");
  }
}

void listen_to_ovs(const ToolValues& inputs) {
  const OvsControl control(inputs.at("run_dir"));
  sample_until_stopped(inputs, [&] {
    const std::string datapaths = control.ask("dpctl/show", {"-s"});
    Readings now{{{"flows", sum_after(datapaths, " flows:")}}};
    std::istringstream lines(datapaths);
    for (std::string line; std::getline(lines, line);) {
      line = trimmed(line);
      const bool of_port = line.starts_with("RX packets:") || line.starts_with("TX packets:");
      for (const std::string name : {"packets", "errors", "dropped"}) {
        if (of_port) now.counters[lowered(line.substr(0, 2)) + '_' + name] += sum_after(line, name + ':');
      }
      for (const std::string name : {"hit", "missed", "lost"}) {
        if (line.starts_with("lookups:")) now.counters["lookups_" + name] += sum_after(line, name + ':');
      }
    }
    // Only the userspace datapath has PMD statistics. A PMD thread always uses 100% of a CPU, so its real
    // load is the share of processing cycles.
    if (const std::string threads = control.ask("dpif-netdev/pmd-stats-show"); !threads.empty()) {
      for (const std::string cache : {"emc", "smc", "megaflow"})
        now.counters[cache + "_hits"] = sum_after(threads, ' ' + cache + " hits:");
      const double busy = sum_after(threads, " processing cycles:");
      now.shares["pmd_busy"] = {busy, busy + sum_after(threads, " idle cycles:")};
    }
    return now;
  });
}

}  // namespace linksmith::inline agent
