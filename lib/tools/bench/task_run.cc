#include "tools/bench/task_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>

#include "core/files/output_file.h"
#include "core/machine.h"
#include "core/spelling.h"
#include "core/stop_signal.h"
#include "core/units.h"
#include "tools/bench/tool_lines.h"

namespace linksmith::bench {
namespace {

using namespace std::chrono_literals;

constexpr Duration stop_timeout = 5s;

bool runs_in_foreground(const ToolUse& use) { return use.kind == ToolKind::prober || use.duration; }

std::string as_file_name(std::string name) {
  std::ranges::replace_if(name, [](unsigned char c) { return c < ' ' || c == '/'; }, '_');
  return name;
}

class TaskRun {
 public:
  TaskRun(Agents& agents, const Testbed& testbed) : agents_(agents), testbed_(testbed) {}

  void run(const Task& task) {
    for (const ToolUse& use : task.tools) {
      if (!runs_in_foreground(use)) launch(use);
    }
    // Wait for each listener's first line, but only briefly, because some print nothing until they end.
    const Time ready_by = machine_time() + 2s;
    wait_for(
        [&](const Running& each) { return agents_.job(each.job).lines.empty() && machine_time() < ready_by; },
        10ms);
    std::vector<const ToolUse*> foreground;
    for (const ToolUse& use : task.tools) {
      if (runs_in_foreground(use)) foreground.push_back(&use);
    }
    for (std::size_t i = 0; i < foreground.size() && failure_.empty(); ++i) {
      launch(*foreground[i]);
      // The copies of one tool on a group of agents run together, even in a sequence.
      if (i + 1 == foreground.size() || (task.in_sequence && foreground[i + 1]->name != foreground[i]->name))
        wait_for([](const Running& each) { return runs_in_foreground(*each.use); }, 250ms);
    }
    // A prober may notice that a service has died before the agent does.
    if (!failure_.empty() && stop_signal() == 0 && !running_.empty())
      agents_.listen(running_.back().use->agent, 100ms);
    if (!testbed_.fault().empty()) failure_ = testbed_.fault();
    // Stop the listeners gracefully even after a failure, because their output may explain it.
    for (Running& each : running_) stop(each);
    while (const Running* const last =
               first_that([](const Running& each) { return machine_time() < each.deadline; }))
      agents_.listen(last->use->agent, 100ms);
    look_for_failures();
  }

  void gather(const std::filesystem::path& folder, TrialRecord& record) {
    for (const Running& each : running_) {
      Evaluation& evaluation = record.evaluations.emplace_back(evaluate(each));
      const std::filesystem::path own = fmt::format(
          "files/{}/{}@{}", record.number, as_file_name(evaluation.name), as_file_name(evaluation.agent));
      for (const auto& [name, content] : agents_.forget(each.job).files)
        keep(folder, own / as_file_name(name), content, evaluation);
      if (failure_.empty() && !evaluation.failure.empty()) failure_ = title_of(each) + evaluation.failure;
    }
    double from = HUGE_VAL;
    double to = 0;
    for (const Evaluation& evaluation : record.evaluations) {
      if (evaluation.kind == ToolKind::listener) continue;
      from = std::min(from, evaluation.began);
      to = std::max(to, evaluation.ended);
    }
    for (std::size_t i = 0; i < running_.size(); ++i) {
      const bool accompanies = !runs_in_foreground(*running_[i].use) && from <= to;
      summarise_series(record.evaluations[i], accompanies ? from : -HUGE_VAL, accompanies ? to : HUGE_VAL);
    }
    record.failure = failure_;
  }

 private:
  struct Running {
    const ToolUse* use;
    JobId job;
    Time deadline;  // when to stop the tool; after SIGTERM, when to give up on it
    bool stopped = false;
    std::string failure{};
  };

  static Duration timeout_for(const ToolUse& use) {
    if (use.timeout) return *use.timeout;
    return use.expected ? std::chrono::ceil<std::chrono::seconds>(2 * *use.expected + 1min) : 10min;
  }

  void launch(const ToolUse& use) {
    const JobId job = agents_.launch_tool(use);
    const Time now = machine_time();
    running_.push_back({&use, job,
                        use.kind == ToolKind::prober ? now + timeout_for(use)
                        : use.duration               ? now + *use.duration
                                                     : never});
  }

  void stop(Running& each) {
    if (each.stopped || agents_.is_over(each.job)) return;
    agents_.stop(each.job);
    each.stopped = true;
    each.deadline = machine_time() + stop_timeout;
  }

  template <class Test>
  const Running* first_that(Test test) const {
    const auto found = std::ranges::find_if(
        running_, [&](const Running& each) { return !agents_.is_over(each.job) && test(each); });
    return found == running_.end() ? nullptr : &*found;
  }

  // Waits until no running tool satisfies `test`, or the trial fails.
  template <class Test>
  void wait_for(Test test, Duration step) {
    for (const Running* awaited = nullptr;
         look_for_failures(), failure_.empty() && (awaited = first_that(test)) != nullptr;) {
      Duration rest = step;
      for (const Running& each : running_) {
        if (!agents_.is_over(each.job)) rest = std::min(rest, each.deadline - machine_time());
      }
      agents_.listen(awaited->use->agent, rest);
    }
  }

  std::string title_of(const Running& each) const {
    return fmt::format("the {} '{}' on '{}' ", name_of(each.use->kind, tool_kind_names), each.use->name,
                       agents_.name(each.use->agent));
  }

  std::string failure_of(Running& each) {
    const std::optional<int> status = agents_.job(each.job).status;
    const bool probes = each.use->kind == ToolKind::prober;
    if (probes && each.stopped) return "was stopped, since the trial had failed";
    if (status == 0 || (each.stopped && status == 128 + SIGTERM)) return "";
    if (agents_.is_over(each.job)) return agents_.ending_of(agents_.job(each.job));
    if (machine_time() < each.deadline) return "";
    if (probes) return fmt::format("did not end within {}", to_text(timeout_for(*each.use)));
    if (each.stopped) return fmt::format("did not end within {} of SIGTERM", to_text(stop_timeout));
    stop(each);
    return "";
  }

  void look_for_failures() {
    if (failure_.empty()) failure_ = stop_signal() != 0 ? "interrupted" : testbed_.fault();
    for (Running& each : running_) {
      if (each.failure.empty()) each.failure = failure_of(each);
      if (failure_.empty() && !each.failure.empty())
        failure_ = title_of(each) + each.failure + testbed_.service_stderr();
    }
  }

  Evaluation evaluate(const Running& each) const {
    const RemoteJob& job = agents_.job(each.job);
    Evaluation evaluation{each.use->name,
                          each.use->tool,
                          each.use->kind,
                          agents_.name(job.agent),
                          each.failure,
                          to_seconds(job.launched - began_),
                          to_seconds(std::min(job.ended, machine_time()) - began_)};
    read_tool_lines(job.lines, evaluation);
    if (evaluation.failure.empty() && evaluation.kind == ToolKind::prober && evaluation.metrics.empty() &&
        evaluation.series.empty() && evaluation.detail.empty())
      evaluation.failure = "printed no result" + error_suffix(job.said);
    return evaluation;
  }

  static void keep(const std::filesystem::path& folder, const std::filesystem::path& name,
                   const std::optional<std::string>& content, Evaluation& evaluation) {
    try {
      if (!content) throw RunError("a tool's files may come to 64 MiB");
      create_directories((folder / name).parent_path());
      OutputFile file(folder / name, {});
      file.write(*content);
      file.commit();
      evaluation.files.push_back(name);
    } catch (const std::exception& error) {
      evaluation.warnings.push_back(
          fmt::format("{} was not kept: {}", name.filename().string(), error.what()));
    }
  }

  Agents& agents_;
  const Testbed& testbed_;
  Time began_ = machine_time();
  std::vector<Running> running_;
  std::string failure_;
};

}  // namespace

void run_task(const Task& task, Agents& agents, const Testbed& testbed, const std::filesystem::path& folder,
              TrialRecord& record) {
  TaskRun run(agents, testbed);
  run.run(task);
  run.gather(folder, record);
}

}  // namespace linksmith::bench
