// linksmith matrix: runs the user's programs under every pair of conditions.

#include <fmt/format.h>

#include "commands.h"
#include "core/stop_signal.h"
#include "core/units.h"
#include "results_options.h"
#include "threshold_option.h"
#include "tools/matrix/baseline.h"
#include "tools/matrix/lab_run.h"
#include "tools/matrix/matrix_run.h"
#include "tools/matrix/plan_reader.h"

namespace linksmith {
namespace {

constexpr Usage matrix_usage{
    "matrix", "PLAN [OPTIONS]",
    "Run a server and a client under every pair of a plan's network conditions, or in a chain or a swarm.\n"
    "Write a report with what the wire showed of each flow. The exit status is 1 if a cell fails.",
    "linksmith matrix configs/matrix/tcp.yaml --out before\n"
    "  linksmith matrix configs/matrix/tcp.yaml --only lossy:far --repeat 30 --baseline before"};

matrix::Plan plan_from(const CommandLine& line) {
  matrix::Plan plan = matrix::read_plan(line.operand("plan"), line.values("set"));
  for (const std::string& cell : line.values("only"))
    at_place(CommandLine::place_of("only"), [&] { matrix::keep_only(plan, cell); });
  plan.repeat = line.read("repeat", matrix::parse_repeat).value_or(plan.repeat);
  if (line.has("seed")) plan.seed = line.read("seed", matrix::parse_seed);
  if (line.has("timeout")) plan.timeout = *line.read("timeout", parse_time_limit);
  if (line.has("max-lateness")) plan.max_lateness = line.read("max-lateness", parse_time_limit);
  for (matrix::HostPlan& host : plan.hosts) {
    if (line.has("jobs")) host.setting.jobs = line.read("jobs", matrix::parse_jobs);
  }
  return plan;
}

}  // namespace

int matrix_command(Arguments arguments) {
  // This is how a matrix starts each of its labs, here or on another host.
  if (arguments.size() == 2 && arguments[0] == "--lab") {
    catch_stop_signals();
    matrix::run_lab(arguments[1]);
    return 0;
  }
  CommandLine line(matrix_usage);
  line.option("out,o", "DIR", "for the results and the report (default: the plan's name and the time)");
  line.flag("resume", "go on with the matrix that was begun in --out, and keep what it has finished");
  line.add("only", CommandLine::Takes::many_values, "CLIENT:SERVER",
           "run only this cell; * is any, and it may be repeated");
  line.option("repeat", "NUMBER", "run each cell under so many seeds, the same for all");
  line.option("seed", "NUMBER", "the first seed (default: the plan's, the baseline's, or a new one)");
  line.add("set", CommandLine::Takes::many_values, "NAME=VALUE",
           "give one of the plan's inputs another value");
  line.option("baseline", "DIR", "mark what has got better or worse since these results");
  add_threshold_option(line);
  line.option("jobs,j", "NUMBER", "the most labs at once on a host (default: as many as it carries)");
  line.option("timeout", "TIME", "for each client (default: the plan's, or 60s)");
  line.option("max-lateness", "TIME", "that 99% of packets keep to (default: about 5% of the round trip)");
  line.flag("json", "print the result as JSON");
  if (!line.parse(arguments, 1)) return 0;
  matrix::Plan plan = plan_from(line);
  std::optional<matrix::Baseline> baseline;
  if (line.has("baseline")) baseline = matrix::read_baseline(line.required("baseline"));
  if (line.has("threshold") && !baseline) line.refuse("--threshold needs --baseline");
  const double threshold = threshold_of(line);
  if (line.has("resume") && !line.has("out"))
    line.refuse("--resume needs --out, with the folder of the matrix");
  const std::filesystem::path folder = results_folder(line, plan.name);
  return static_cast<int>(matrix::run_matrix(
      std::move(plan), {folder, line.has("resume"), std::move(baseline), threshold, line.has("json")}));
}

}  // namespace linksmith
