#include <sys/resource.h>
#include <sys/wait.h>
#include <tcl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <sstream>
#include <system_error>

#include "ns_map_script.h"
#include "tools/verify/linkmap/link_map.h"

namespace linksmith::linkmap {
namespace {

// Limits time and memory. The script stayed within the first reader's limits, but could behave differently
// here.
void confine_script() {
  constexpr rlim_t more_memory = rlim_t{2} << 30U;
  alarm(60);
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const rlim_t bytes = pages * static_cast<rlim_t>(getpagesize()) + more_memory;
  const rlimit memory{bytes, bytes};
  const rlimit no_core{};
  // These calls fail only if the limit is already lower.
  setrlimit(RLIMIT_AS, &memory);
  setrlimit(RLIMIT_CORE, &no_core);
}

// Tcl changes a process's locale and signals, so it gets a process of its own.
[[noreturn]] void print_map(const std::string& script, int output) {
  confine_script();
  Tcl_FindExecutable(nullptr);
  Tcl_Interp* const tcl = Tcl_CreateInterp();
  Tcl_SetVar2Ex(tcl, "bytes", nullptr,
                Tcl_NewByteArrayObj(reinterpret_cast<const unsigned char*>(script.data()),
                                    static_cast<int>(script.size())),
                0);
  const int status = Tcl_EvalEx(tcl, ns_map_script, -1, TCL_EVAL_GLOBAL);
  const std::string_view result = Tcl_GetStringResult(tcl);
  _exit(write(output, result.data(), result.size()) == std::ssize(result) && status == TCL_OK ? 0 : 1);
}

}  // namespace

std::vector<MapDirection> read_ns(const std::string& text) {
  std::array<int, 2> ends{};
  const pid_t child = pipe(ends.data()) == 0 ? fork() : -1;
  if (child < 0) throw std::system_error(errno, std::generic_category(), "it cannot start Tcl");
  if (child == 0) print_map(text, ends[1]);
  close(ends[1]);
  std::stringstream printed;
  std::array<char, 4096> block{};
  for (ssize_t size = 0; (size = TEMP_FAILURE_RETRY(read(ends[0], block.data(), block.size()))) > 0;)
    printed.write(block.data(), size);
  close(ends[0]);
  int status = 1;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  if (WIFSIGNALED(status)) throw std::runtime_error("the script took over 60 s or 2 GiB");
  if (status != 0) throw std::runtime_error("Tcl stopped: " + printed.str().substr(0, 300));
  std::vector<MapDirection> ways;
  for (MapDirection way; printed >> way.link >> way.from >> way.to >> way.rate >> way.delay >> *way.loss;)
    ways.push_back(way);
  return ways;
}

}  // namespace linksmith::linkmap
