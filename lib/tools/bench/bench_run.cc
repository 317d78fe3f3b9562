#include "tools/bench/bench_run.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "core/machine.h"
#include "core/stop_signal.h"
#include "io/port/eal.h"
#include "report/console.h"
#include "report/report.h"
#include "runtime/tester_run/port_tester.h"
#include "runtime/tester_run/tester_ports.h"
#include "tools/bench/aggregate.h"
#include "tools/bench/dry_run.h"
#include "tools/bench/export.h"
#include "tools/bench/manager.h"
#include "tools/bench/page.h"
#include "tools/bench/quick.h"
#include "tools/bench/suite_evaluation.h"
#include "tools/bench/summary.h"
#include "tools/bench/tool_lines.h"

namespace linksmith::bench {
namespace {

// Prints a line for each trial and, on a terminal, a progress bar with the time left.
class BenchProgress {
 public:
  explicit BenchProgress(const TrialScheduler& scheduler) : scheduler_(scheduler) {}

  void tick();
  void say(std::string_view message);
  void ended(const TrialRecord& record);

 private:
  const TrialScheduler& scheduler_;
  std::optional<StatusLine> line_;
  Time next_tick_{};
};

void BenchProgress::tick() {
  constexpr int width = 24;
  const std::optional<Progress> progress = scheduler_.progress();
  if (!progress || machine_time() < next_tick_) return;
  next_tick_ = machine_time() + std::chrono::milliseconds(200);
  const PlannedTrial& trial = *progress->trial;
  (line_ ? *line_ : line_.emplace())
      .show(fmt::format("[{:<{}}] {:3.0f}% | {} | trial {} of {}: {}",
                        std::string(static_cast<std::size_t>(progress->share * width), '#'), width,
                        100 * progress->share,
                        progress->left ? rough_time(*progress->left) + " left" : "time unknown", trial.number,
                        progress->count, case_text(trial.task->name, trial.configuration->swept)));
}

void BenchProgress::say(std::string_view message) {
  line_.reset();
  tell(message);
}

void BenchProgress::ended(const TrialRecord& record) {
  say(fmt::format(
      "trial {} of {} ({}) {}", record.number, scheduler_.size(), case_text(record.task, record.inputs),
      record.failure.empty() ? fmt::format("took {:.1f} s", record.seconds) : "failed: " + record.failure));
}

std::unique_ptr<TrafficTester> open_tester(const TesterSettings& settings, std::uint32_t longest_frame,
                                           bool verbose, std::function<void()> tick) {
  std::vector<std::string> ports;
  ports.reserve(settings.ports.size());
  for (const Placed<std::string>& port : settings.ports) ports.push_back(port.value);
  // The MTU does not include the VLAN tag.
  const bool tagged = settings.traffic.sides[0].vlan != 0;
  Topology topology = tester_topology(ports, longest_frame - (tagged ? std::uint32_t{vlan_tag_size} : 0));
  topology.dataplane = settings.dataplane;
  for (std::size_t side = 0; side < ports.size(); ++side)
    topology.links[0].ports[side] = settings.ports[side];
  return open_port_tester(topology, verbose, std::move(tick));
}

void print_activity(bool active) {
  fmt::print("{{\"active\": {}}}\n", active);
  checked(std::fflush(stdout), "write to standard output");
}

ExitStatus bench_status(const Results& results) {
  const auto good = std::ranges::count(results.trials, "", &TrialRecord::failure);
  if (good == 0 || results.trials.size() < results.planned_trials) return ExitStatus::could_not_run;
  return good == std::ssize(results.trials) ? ExitStatus::success : ExitStatus::check_failed;
}

}  // namespace

ExitStatus run_benchmark(Outline& outline, const RunOptions& options) {
  const std::optional<std::filesystem::path>& folder = options.folder;
  TrialScheduler scheduler(outline);
  BenchProgress progress(scheduler);
  const auto tick = [&] { progress.tick(); };
  std::unique_ptr<TrialExecutor> executor;
  if (outline.files.empty()) {
    const auto open = [&](const TesterSettings& settings, std::uint32_t longest) {
      return open_tester(settings, longest, options.verbose, tick);
    };
    executor = make_quick_executor(outline, open,
                                   fmt::format("linksmith {} ({})", LINKSMITH_VERSION, dpdk_version()));
  } else {
    auto manager = std::make_unique<Manager>(
        outline, *folder, tick, [&](const std::string& text) { progress.say("warning: " + text); });
    manager->connect_agents(options.is_dry_run);
    executor = std::move(manager);
  }
  if (options.is_dry_run) {
    fmt::print("{}", options.prints_json ? plan_as_json(outline) : plan_as_text(outline));
    return ExitStatus::success;
  }
  Profile profile(folder, outline, scheduler.size(), options.resumes);
  const Results& results = profile.results();
  if (outline.start > std::chrono::system_clock::now() && results.trials.empty())
    tell(fmt::format("waiting until {:%F %T %Z}",
                     fmt::localtime(std::chrono::system_clock::to_time_t(*outline.start))));
  scheduler.run_trials(*executor, profile, tick, [&](const TrialRecord& record) { progress.ended(record); });
  executor.reset();
  if (stop_signal() != 0)
    progress.say(folder ? fmt::format("interrupted; to go on, add --resume --out {}", folder->string())
                        : "interrupted");
  const Report report = report_from(
      results, summary_of, [](const Results& all) { return export_results(all, Format::json); }, report_page);
  report.print(options.prints_json);
  if (folder) {
    report.write(*folder);
    progress.say(fmt::format("the report is {}", (*folder / "report.html").string()));
  }
  return bench_status(results);
}

void run_as_prober(const TesterSettings& settings) {
  const auto tester = open_tester(settings, std::ranges::max(settings.traffic.lengths), false, [] {});
  tester->prepare(settings.traffic);
  print_activity(true);
  const SuiteResult result = run_suite(settings, *tester);
  print_activity(false);
  fmt::print("{}", tool_lines_of(evaluation_of(result, settings)));
  if (!result.failure.empty()) throw RunError(result.failure);
}

}  // namespace linksmith::bench
