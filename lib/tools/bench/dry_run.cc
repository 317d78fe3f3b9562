#include "tools/bench/dry_run.h"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "report/table.h"
#include "tools/bench/result_json.h"
#include "tools/bench/trial_scheduler.h"

namespace linksmith::bench {
namespace {

struct PlanTime {
  Duration total{};
  bool is_known = true;
};

PlanTime time_of(const Outline& outline, const std::vector<PlannedTrial>& plan) {
  PlanTime time{(std::ssize(plan) - 1) * outline.interval};
  for (const PlannedTrial& trial : plan) {
    time.total += trial.task->expected();
    time.is_known = time.is_known && !trial.task->has_unknown_time();
  }
  return time;
}

std::vector<std::string> tool_names(const Outline& outline, const Task& task, ToolKind kind) {
  std::vector<std::string> names;
  for (const ToolUse& use : task.tools) {
    if (use.kind == kind)
      names.push_back(outline.agents.size() == 1 ? use.name
                                                 : use.name + '@' + outline.agents[use.agent].name);
  }
  return names;
}

}  // namespace

std::string plan_as_text(const Outline& outline) {
  const std::vector<PlannedTrial> plan = plan_trials(outline);
  Table table({"case", "probers", "listeners", "time"}, 3);
  for (const auto& [number, repeat, configuration, task] : plan) {
    if (repeat > 1) break;
    const auto listed = [&, &each = *task](ToolKind kind) {
      return fmt::to_string(fmt::join(tool_names(outline, each, kind),
                                      each.in_sequence && kind == ToolKind::prober ? ", then " : ", "));
    };
    table.add({case_text(task->name, configuration->swept), listed(ToolKind::prober),
               listed(ToolKind::listener),
               task->has_unknown_time() ? "unknown" : rough_time(task->expected())});
  }
  const PlanTime time = time_of(outline, plan);
  std::string text =
      fmt::format("{}\n{} x {} repeats = {} trials: {} {}{}.\n", table.text(), plan.size() / outline.repeats,
                  outline.repeats, plan.size(), time.is_known ? "about" : "at least", rough_time(time.total),
                  outline.files.empty() ? "" : ", and the time of any steps");
  if (outline.start)
    text += fmt::format("It starts at {:%F %T %Z}.\n",
                        fmt::localtime(std::chrono::system_clock::to_time_t(*outline.start)));
  return text;
}

std::string plan_as_json(const Outline& outline) {
  const std::vector<PlannedTrial> plan = plan_trials(outline);
  const PlanTime time = time_of(outline, plan);
  Json trials = Json::array();
  for (const auto& [number, repeat, configuration, task] : plan)
    trials.push_back(
        {{"number", number},
         {"task", task->name},
         {"settings", json_of_inputs(configuration->swept)},
         {"repeat", repeat},
         {"probers", tool_names(outline, *task, ToolKind::prober)},
         {"listeners", tool_names(outline, *task, ToolKind::listener)},
         {"duration_s", task->has_unknown_time() ? Json() : Json(to_seconds(task->expected()))}});
  return json_text({{"version", json_version},
                    {"name", outline.name},
                    {"duration_s", to_seconds(time.total)},
                    {"all_times_known", time.is_known},
                    {"trials", trials}});
}

std::string rough_time(Duration time) {
  const std::int64_t seconds = std::chrono::ceil<std::chrono::seconds>(time).count();
  if (seconds < 100) return fmt::format("{} s", seconds);
  if (seconds < 3600) return fmt::format("{} min {:02} s", seconds / 60, seconds % 60);
  return fmt::format("{} h {:02} min", seconds / 3600, seconds / 60 % 60);
}

}  // namespace linksmith::bench
