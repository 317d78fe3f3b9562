// linksmith bench: benchmarks the device between two ports, or runs an outline.
#include "bench.h"

#include <fmt/format.h>

#include <algorithm>

#include "commands.h"
#include "core/stop_signal.h"
#include "report/console.h"
#include "results_options.h"
#include "tools/bench/bench_run.h"
#include "tools/bench/outline_reader.h"
#include "tools/bench/quick.h"

namespace linksmith {
namespace {

constexpr Usage bench_usage{
    "bench",
    "--port SPEC --port SPEC [OPTIONS]\n"
    "       linksmith bench OUTLINE [--set NAME=VALUE]... [OPTIONS]\n"
    "       linksmith bench COMMAND [OPTIONS]",
    "Measure the throughput and latency of what is cabled between two ports, by the methods of RFC 2544.\n"
    "Or play an outline: set a switch up, take it through a sweep of settings, and store the results.\n"
    "The options from --port on are for the first use; an outline gives them to the prober 'tester'.\n"
    "\n"
    "Commands:\n"
    "  compare   Say what differs between two folders of results\n"
    "  export    Print a folder's results in another form\n"
    "  probe     Run the tester as an outline's prober",
    "linksmith bench --port 3b:00.0 --port 3b:00.1 --sizes 64,imix --out results\n"
    "  linksmith bench configs/bench/ovs-dpdk.yaml --set size=64,1518 --out results"};

void add_bench_options(CommandLine& line) {
  using Takes = CommandLine::Takes;
  line.option("out,o", "DIR",
              "store the results and a report there (default: for an outline, its name and the time)");
  line.flag("resume", "go on with the trials that are not in --out yet");
  line.flag("dry-run", "list the trials and the time that they will take");
  line.option("repeat", "NUMBER", "run each trial so many times (default: the outline's, or 1)");
  line.add("set", Takes::many_values, "NAME=VALUE",
           "give an outline's input a value, or a swept one several with commas");
  line.flag("json", "print the result as JSON");
  for (const bench::TesterKey& key : bench::tester_keys()) {
    if (key.name == "size") {
      line.option("sizes", "LIST", "of frames with their FCS, or imix (default: 64,512,1518)");
    } else {
      line.add(flag_name(key.name),
               key.name == "port"       ? Takes::many_values
               : key.value_name.empty() ? Takes::nothing
                                        : Takes::one_value,
               key.value_name, key.help);
    }
  }
  line.flag("verbose,v", "show DPDK's log");
}

bench::Outline outline_of(const CommandLine& line) {
  bench::ArgumentList arguments;
  for (const bench::TesterKey& key : bench::tester_keys()) {
    const std::string flag = flag_name(key.name);
    for (const std::string& value : line.values(flag))
      arguments.push_back({std::string(key.name), value, CommandLine::place_of(flag)});
  }
  std::optional<Placed<std::string>> sizes;
  if (line.has("sizes")) sizes = {line.required("sizes"), CommandLine::place_of("sizes")};
  if (line.operands().empty()) {
    if (!line.has("port")) line.refuse("give --port twice, or an outline");
    if (line.has("set")) line.refuse("--set is for an outline");
    return bench::quick_outline(arguments, sizes);
  }
  if (!arguments.empty() || sizes || line.has("verbose")) {
    const std::string flag = sizes               ? sizes->place.text
                             : arguments.empty() ? "--verbose"
                                                 : arguments[0].place.text;
    line.refuse(fmt::format(
        "{} is for use without an outline, but '{}' would be one; an outline's inputs are changed with --set",
        flag, line.operands()[0]));
  }
  return bench::read_outline(line.operands()[0], line.values("set"));
}

std::optional<std::filesystem::path> folder_of(const CommandLine& line) {
  if (!line.has("out") && line.has("resume"))
    line.refuse("--resume needs --out, with the folder of the run to go on with");
  if (line.operands().empty())
    return line.has("out") ? std::optional(results_folder(line, "")) : std::nullopt;
  return results_folder(line, std::filesystem::path(line.operands()[0]).stem());
}

}  // namespace

int bench_command(Arguments arguments) {
  for (const auto& [name, command] : {std::pair{"compare", &bench_compare_command},
                                      {"export", bench_export_command},
                                      {"probe", bench_probe_command}}) {
    if (!arguments.empty() && arguments.front() == name) return command(arguments.subspan(1));
  }
  CommandLine line(bench_usage);
  add_bench_options(line);
  if (!line.parse(arguments, 1)) return 0;
  bench::Outline outline = outline_of(line);
  outline.repeats = line.read("repeat", bench::parse_repeats).value_or(outline.repeats);
  for (const std::string& note : outline.notes) tell("note: " + note);
  catch_stop_signals();
  return static_cast<int>(bench::run_benchmark(
      outline,
      {folder_of(line), line.has("resume"), line.has("dry-run"), line.has("json"), line.has("verbose")}));
}

}  // namespace linksmith
