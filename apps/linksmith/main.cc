#include <fcntl.h>
#include <fmt/format.h>
#include <malloc.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "commands.h"
#include "core/machine.h"
#include "io/port/eal.h"
#include "report/console.h"

namespace linksmith {
namespace {

constexpr Usage program_usage{
    "", "COMMAND [OPTIONS]\n       linksmith --version",
    "Emulate a network on DPDK, and measure a network against its description. The examples name files\n"
    "under configs/ and patterns/, which are in the source and are installed in " LINKSMITH_DATA ".",
    "linksmith verify configs/wan.yaml"};

constexpr auto commands = std::to_array<Subcommand>({
    {"run", "Emulate a network, between ports and namespaces", run_command},
    {"exec", "Run a command in a node of a running lab", exec_command},
    {"ctl", "Change and ask a running network", ctl_command},
    {"top", "Watch a running network", top_command},
    {"replay", "Shape a capture in virtual time", replay_command},
    {"verify", "Measure a network against its description", verify_command},
    {"bench", "Benchmark a switch or a router, alone or by an outline", bench_command},
    {"matrix", "Test a program under every pair of network conditions", matrix_command},
    {"shrink", "Find the packets whose loss makes a test fail", shrink_command},
    {"shadow", "Test a change on clones of a running network's functions", shadow_command},
    {"load", "Send frames at up to line rate, and measure what comes back", load_command},
    {"doctor", "Say what would make this machine faster or more exact", doctor_command},
    {"selftest", "Try this machine's NICs, and write a report", selftest_command},
    {"pattern", "Make, import and inspect patterns", pattern_command},
    {"topology", "Print the effective network", topology_command},
});

// Otherwise the next open() would reuse a closed standard stream's descriptor. I/O on the stream still fails.
void reserve_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

// Destroying a large JSON value allocates memory, and a bad_alloc in a destructor cannot be caught.
void report_what_cannot_be_caught() {
  static const std::terminate_handler usual = std::set_terminate([] {
    try {
      if (std::current_exception()) throw;
    } catch (const std::bad_alloc& error) {
      std::_Exit(report_error(error));
    } catch (...) {
      usual();
    }
    usual();
  });
}

// glibc reserves 64 MiB of address space for each thread's malloc arena, which counts against 'ulimit -v'.
void share_heap_if_addresses_are_scarce() {
  if (unmapped_address_space() < 64 * gibibyte) mallopt(M_ARENA_MAX, 1);
}

int run_program(Arguments arguments) {
  report_what_cannot_be_caught();
  reserve_closed_streams();
  share_heap_if_addresses_are_scarce();
  // Past a file size limit, a write should fail with its cause instead of ending the process.
  static_cast<void>(std::signal(SIGXFSZ, [](int) {}));
  int status = 0;
  if (!arguments.empty() && arguments.front() == "--version") {
    fmt::print("linksmith {} ({})\n", LINKSMITH_VERSION, dpdk_version());
  } else {
    status = dispatch(program_usage, commands, arguments);
  }
  checked(std::fflush(stdout), "write to standard output");
  return status;
}

}  // namespace
}  // namespace linksmith

int main(int argc, char** argv) {
  try {
    return linksmith::run_program(std::vector<std::string>(argv + 1, argv + argc));
  } catch (const std::exception& error) {
    return linksmith::report_error(error);
  }
}
