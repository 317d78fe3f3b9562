#include "tools/shrink/test_runner.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "core/json.h"
#include "core/machine.h"
#include "core/process/job.h"
#include "core/stop_signal.h"
#include "core/units.h"

namespace linksmith::shrink {

std::string TestRun::ending() const { return status ? exit_status_text(*status) : "did not end in time"; }

TestRunner::TestRunner(CommandWords command, Limits limits, std::filesystem::path logs)
    : command_(std::move(command)), limits_(limits), logs_(std::move(logs)), began_(machine_time()) {}

Duration TestRunner::elapsed() const noexcept { return machine_time() - began_; }

TestRun TestRunner::run(const std::filesystem::path& topology, std::optional<std::uint64_t> seed,
                        const std::filesystem::path& record) {
  CommandWords words{std::filesystem::read_symlink("/proc/self/exe"),
                     "run",
                     absolute(topology),
                     "--json",
                     "--duration",
                     to_text(limits_.timeout),
                     "--max-lateness",
                     to_text(limits_.max_lateness)};
  words.insert(words.end(), {"--logs", absolute(logs_)});
  if (seed) words.insert(words.end(), {"--seed", std::to_string(*seed)});
  if (!record.empty()) words.insert(words.end(), {"--record", absolute(record)});
  words.emplace_back("--");
  words.insert(words.end(), command_.begin(), command_.end());
  for (int attempt = 1;; ++attempt) {
    if (elapsed() > limits_.duration)
      throw SearchAborted(fmt::format("its --duration of {} ran out", to_text(limits_.duration)), true);
    if (!record.empty()) remove_all(record);
    std::string stderr_tail;
    std::optional<TestRun> run = run_once(words, stderr_tail);
    if (!run && count_ == 0) throw RunError("the test could not be run" + error_suffix(stderr_tail));
    if (!(run && run->valid) && attempt < 3) continue;
    if (!run) throw SearchAborted("the test could be run no longer" + error_suffix(stderr_tail), false);
    invalid_count_ += run->valid ? 0U : 1U;
    return std::move(*run);
  }
}

std::optional<TestRun> TestRunner::run_once(const CommandWords& words, std::string& stderr_tail) {
  EventLoop loop;
  Job job(loop, Job::program(words), {}, true);
  while (!job.await(std::chrono::milliseconds(50)) && stop_signal() == 0) {
  }
  if (stop_signal() != 0) {
    job.terminate(std::chrono::seconds(10));
    throw SearchAborted("it was interrupted", false);
  }
  stderr_tail = job.stderr_tail();
  std::string text;
  for (const Job::Line& line : job.take_lines()) text += line.text;
  const Json result = Json::parse(text, nullptr, false);
  if (!result.is_object()) return std::nullopt;
  ++count_;
  TestRun run{job.status(), result.at("duration_s"), result.at("valid")};
  if (run.seconds >= to_seconds(limits_.timeout)) run.status = std::nullopt;
  for (const Json& direction : result.at("directions")) {
    run.packets.push_back(direction.at("received"));
    run.pattern_losses.push_back(direction.at("dropped").at("pattern"));
  }
  // Skip the start-up messages of `linksmith run`, which end with this line.
  const std::size_t start = job.stderr_tail().find("linksmith: running with seed");
  run.stderr_tail =
      job.stderr_tail().substr(start == std::string::npos ? 0 : job.stderr_tail().find('\n', start) + 1);
  return run;
}

}  // namespace linksmith::shrink
