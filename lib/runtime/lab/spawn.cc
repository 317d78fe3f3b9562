#include "runtime/lab/spawn.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <sstream>

#include "core/decimal_value.h"
#include "core/process/child_process.h"
#include "runtime/lab/guest_scripts.h"

namespace linksmith::inline lab {
namespace {

void set_child_up(const std::filesystem::path& output) {
  const Descriptor log(
      checked(open(output.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0666),
              "open " + output.string()));
  detach({.output = log.get(), .errors = log.get()});
}

}  // namespace

pid_t spawn_program(const Node& node, const std::filesystem::path& output,
                    const std::function<void()>& become) {
  PipeEnds complaints;
  const pid_t process = checked(fork(), "start a command");
  if (process == 0) {
    // Move the pipe above the descriptor numbers that QEMU inherits.
    const int complaint =
        std::max(fcntl(complaints.writing.get(), F_DUPFD_CLOEXEC, 128), complaints.writing.get());
    std::string cause;
    try {
      set_child_up(output);
      become();
    } catch (const std::exception& error) {
      cause = error.what();
    }
    _exit(write(complaint, cause.data(), cause.size()) < 0 ? 126 : 127);
  }
  complaints.writing = {};
  std::string cause(1024, '\0');
  const ssize_t size = read(complaints.reading.get(), cause.data(), cause.size());
  if (size <= 0) return process;
  throw Error(ExitStatus::could_not_run, node.place,
              fmt::format("{}: {}", node.name, cause.substr(0, static_cast<std::size_t>(size))));
}

pid_t spawn_work(const std::filesystem::path& output, const std::function<int()>& work) {
  const pid_t process = checked(fork(), "start a command");
  if (process != 0) return process;
  try {
    set_child_up(output);
    _exit(work());
  } catch (const std::exception& error) {
    dprintf(STDERR_FILENO, "\n%s\n", error.what());
  }
  _exit(127);
}

std::string log_text(const std::filesystem::path& log, std::streamoff most) {
  std::ifstream file(log, std::ios::ate);
  file.seekg(std::max<std::streamoff>(file.tellg() - most, 0));
  std::string text(static_cast<std::size_t>(most), '\0');
  text.resize(static_cast<std::size_t>(file.read(text.data(), most).gcount()));
  return text;
}

std::string quote_log_tail(const std::filesystem::path& log) {
  std::string last;
  std::istringstream lines(log_text(log, 1000));
  for (std::string line; std::getline(lines, line);) {
    if (std::ranges::any_of(line, [](unsigned char c) { return std::isalnum(c) != 0; }) &&
        !start_status_in(line + '\n'))
      last = trimmed(line);
  }
  return fmt::format("; its log, {}, {}", log.string(), last.empty() ? "is empty" : "ends: " + last);
}

}  // namespace linksmith::inline lab
