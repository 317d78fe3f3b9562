#include "tools/selftest/step.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <csignal>
#include <filesystem>

#include "core/decimal_value.h"
#include "core/error.h"
#include "core/files/input_file.h"
#include "core/machine.h"
#include "core/stop_signal.h"
#include "report/console.h"

namespace linksmith::selftest {
namespace {

Descriptor scratch_file() {
  return Descriptor(checked(memfd_create("step", MFD_CLOEXEC), "keep a step's output"));
}

std::string text_in(const Descriptor& file) {
  return read_input(fmt::format("/proc/self/fd/{}", file.get()), gibibyte);
}

}  // namespace

std::string StepResult::failure() const {
  constexpr std::string_view start = "linksmith: ";
  if (was_stopped) return "the self-test was stopped";
  const std::string all = trimmed(log);
  if (status > 128 || all.empty()) return "it " + exit_status_text(status);
  const std::string last = all.substr(all.rfind('\n') + 1);
  return last.substr(last.starts_with(start) ? start.size() : 0);
}

Step::Step(std::string name, const std::function<std::string()>& work)
    : name_(std::move(name)),
      output_(scratch_file()),
      log_(scratch_file()),
      process_(
          [&] {
            detach({STDIN_FILENO, output_.get(), log_.get()});
            try {
              const std::string output = work();
              return write(STDOUT_FILENO, output.data(), output.size()) < 0 ? 1 : 0;
            } catch (const std::exception& error) {
              return report_error(error);
            }
          },
          std::nullopt) {}

Step::Step(std::string name, std::vector<std::string> arguments)
    : Step(std::move(name), [&]() -> std::string {
        arguments.insert(arguments.begin(), std::filesystem::read_symlink("/proc/self/exe"));
        execute(arguments);
      }) {}

void Step::interrupt() const { process_.signal(SIGINT); }

StepResult Step::finish(Duration timeout) {
  bool was_stopped = false;
  for (Time end = machine_time() + timeout; !process_.await(std::chrono::seconds(1));) {
    if (stop_signal() != 0 && !std::exchange(was_stopped, true)) {
      interrupt();
      end = machine_time() + std::chrono::seconds(3);
    }
    if (machine_time() > end) process_.signal(SIGKILL);
  }
  return {name_, process_.final_status(), text_in(output_), text_in(log_), stop_signal() != 0};
}

}  // namespace linksmith::selftest
