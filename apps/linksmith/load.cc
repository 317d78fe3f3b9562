// linksmith load: sends numbered frames at up to line rate, and measures what comes back.

#include <fmt/format.h>

#include "commands.h"
#include "core/stop_signal.h"
#include "core/units.h"
#include "network_options.h"
#include "report/console.h"
#include "report/load_report.h"
#include "report/report.h"
#include "results_options.h"
#include "runtime/tester_run/load_run.h"
#include "runtime/tester_run/tester_ports.h"

namespace linksmith {
namespace {

constexpr Usage load_usage{
    "load", "--port SPEC [--port SPEC] [OPTIONS]",
    "Send numbered and stamped frames out at the first port, and take them in at the last. Count exactly\n"
    "what is lost, duplicated and reordered between the two, and measure the rate and the latency.",
    "linksmith load --port 3b:00.0 --port 3b:00.1 --rate 5Mpps --expect 10ms"};

void refuse_idle_options(const CommandLine& line, const LoadPlan& plan) {
  const std::size_t ports = line.values("port").size();
  if (ports < 1 || ports > 2) line.refuse("give --port once or twice");
  if (ports == 2 && line.values("port")[0] == line.values("port")[1])
    line.refuse("for a port that is looped back to itself, give --port once");
  if (!plan.sends && !plan.receives) line.refuse("--send-only and --receive-only exclude each other");
  if (ports == 2 && plan.sends != plan.receives) line.refuse("to only send or only receive, give one --port");
  if (!plan.sends && line.has("rate")) line.refuse("--rate is for the sender");
  if (plan.sends && line.has("same-machine")) line.refuse("--same-machine is for --receive-only");
  if (line.has("expect") && !(plan.receives && plan.one_clock))
    line.refuse("--expect is for a receiver on the sender's machine");
  if (line.has("warm-up") && !plan.receives) line.refuse("--warm-up is for the receiver");
  if (line.has("drain") && plan.sends != plan.receives)
    line.refuse("--drain is for a run that both sends and receives");
}

LoadPlan load_plan_of(const CommandLine& line) {
  LoadPlan plan{.sends = !line.has("receive-only"), .receives = !line.has("send-only")};
  plan.one_clock = plan.sends || line.has("same-machine");
  refuse_idle_options(line, plan);
  plan.lengths = line.read("size", parse_load_size).value_or(plan.lengths);
  plan.frames_a_second =
      line.read("rate", [&](std::string_view text) { return parse_load_rate(text, plan.lengths); })
          .value_or(std::nullopt);
  plan.count = line.read("count", parse_positive_count);
  // Extend the default duration so that it does not cut --count short.
  if (plan.count && plan.frames_a_second)
    plan.duration += from_seconds(std::min(static_cast<double>(*plan.count) / *plan.frames_a_second, 3e7));
  plan.duration = line.read("duration", parse_running_time).value_or(plan.duration);
  plan.expected = line.read("expect", parse_delay).value_or(plan.expected);
  plan.warm_up = line.read("warm-up", parse_delay).value_or(plan.warm_up);
  plan.drain = line.read("drain", parse_delay).value_or(plan.drain);
  return plan;
}

}  // namespace

int load_command(Arguments arguments) {
  CommandLine line(load_usage);
  line.add("port", CommandLine::Takes::many_values, "SPEC",
           "a PCI address, a kernel interface or a DPDK virtual device");
  line.option("rate", "RATE",
              "such as 2Mpps, or 1Gbit on the wire (default: max, as fast as the port takes them)");
  line.option("size", "BYTES", "of a frame with its FCS, or imix (default: 64)");
  line.option("duration", "TIME", "stop after this long (default: 10s)");
  line.option("count", "NUMBER", "stop after this many frames");
  line.option("expect", "TIME", "take this off each latency, and count the frames that are faster");
  line.option("warm-up", "TIME", "leave this long from the first arrival out of the rate and the latencies");
  line.option("drain", "TIME", "at the end, wait until nothing new has come for this long (default: 500ms)");
  line.flag("send-only", "another process receives");
  line.flag("receive-only", "another process sends");
  line.flag("same-machine", "that sender has this machine's clock, so latency can be measured");
  line.option("cores", "LIST",
              "the receivers' CPUs, then the senders' (default: from the first on, but not the last)");
  line.option("queues", "NUMBER",
              "at each port, each with a CPU or two (default: by the rate for NICs, else 1)");
  add_run_options(line, {"eal"});
  line.option("out,o", "DIR", "also write results.json there");
  add_result_options(line);
  line.flag("verbose,v", "show DPDK's log");
  if (!line.parse(arguments, 0)) return 0;
  const LoadPlan plan = load_plan_of(line);
  Topology topology = tester_topology(line.values("port"), std::ranges::max(plan.lengths));
  apply_run_options(line, topology);

  const std::optional<ResultsFolder> folder = folder_if_asked(line);

  catch_stop_signals();
  std::optional<StatusLine> status;
  const LoadResult result = run_load(
      topology, plan, line.has("verbose"), [&](Duration elapsed, std::uint64_t sent, std::uint64_t received) {
        if (!status) tell(plan.sends ? "sending" : "receiving");
        (status ? *status : status.emplace())
            .show(fmt::format("{:.0f}s | {} sent, {} received", to_seconds(elapsed), sent, received));
      });
  status.reset();
  warn(result.warnings);
  const Report report{[&] { return load_as_text(result, plan); },
                      [&] { return load_as_json(result, plan, line.values("port")); }};
  report.print(line.has("json"));
  if (folder) report.write(folder->path());
  return static_cast<int>(!result.warnings.empty() && line.has("strict") ? ExitStatus::could_not_run
                                                                         : ExitStatus::success);
}

}  // namespace linksmith
