// linksmith shadow: tests a change on clones of a running network's functions.
#include <fmt/format.h>
#include <sys/stat.h>

#include "commands.h"
#include "core/rpc/registry.h"
#include "core/stop_signal.h"
#include "core/units.h"
#include "network_client.h"
#include "report/console.h"
#include "report/table.h"
#include "results_options.h"
#include "tools/shadow/session.h"

namespace linksmith {
namespace {

constexpr Usage shadow_usage{
    "shadow", "PLAN [OPTIONS]",
    "Clone functions of a running network with their state, change the clones, and give them its traffic\n"
    "through a one-way gate. Check each flow against the plan's policies. The exit status is 1 if one is\n"
    "violated.",
    "linksmith run configs/shadow/office.yaml &\n"
    "  linksmith shadow configs/shadow/plan.yaml --out results"};

shadow::Plan shadow_plan_from(const CommandLine& line) {
  shadow::Plan plan = shadow::read_plan(line.operand("plan"));
  plan.duration = line.read("duration", parse_time_limit).value_or(plan.duration);
  plan.scale = line.read("scale", shadow::parse_scale).value_or(plan.scale);
  plan.seed = line.read("seed", parse_count).value_or(plan.seed);
  return plan;
}

}  // namespace

int shadow_command(Arguments arguments) {
  CommandLine line(shadow_usage);
  add_network_option(line);
  line.option("out,o", "DIR",
              "for the results, the report and the captures (default: the plan's name and the time)");
  line.option("duration", "TIME", "of production's traffic (default: the plan's, or 10s)");
  line.option("scale", "NUMBER", "synthetic flows for each that was learnt from (default: the plan's, or 1)");
  line.option("seed", "NUMBER", "for the synthetic flows (default: the plan's, or a new one)");
  line.flag("strict", "exit with status 3 if a policy was never exercised");
  line.flag("json", "print the result as JSON");
  if (!line.parse(arguments, 1)) return 0;
  const shadow::Plan plan = shadow_plan_from(line);
  const std::filesystem::path network =
      find_network(line.has("name") ? std::optional(line.required("name")) : std::nullopt);
  // Keep the output private, since the captures contain production traffic.
  umask(S_IRWXG | S_IRWXO);
  const ResultsFolder folder(results_folder(line, plan.name()), {"logs", "*.pcap"});
  catch_stop_signals();
  const shadow::Results results = shadow::run_shadow(plan, network, absolute(folder.path() / "logs"),
                                                     [](const std::string& text) { tell(printable(text)); });

  warn(results.warnings);
  report_of(results).print(line.has("json"));
  static_cast<void>(std::fflush(stdout));
  report_of(results).write(folder.path());
  shadow::write_captures(results, folder.path());
  tell(fmt::format("{}the report is {}", results.interrupted ? "interrupted; " : "",
                   (folder.path() / "report.html").string()));
  return static_cast<int>(exit_status_of(results, line.has("strict")));
}

}  // namespace linksmith
