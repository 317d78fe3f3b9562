// linksmith selftest: tries linksmith on the user's NICs, and writes one report.

#include "tools/selftest/selftest.h"

#include <set>

#include "commands.h"
#include "core/stop_signal.h"
#include "model/topology/port_name.h"
#include "network_options.h"
#include "report/console.h"
#include "report/report.h"
#include "results_options.h"

namespace linksmith {
namespace {

constexpr Usage selftest_usage{
    "selftest", "--port SPEC --port SPEC [--port SPEC --port SPEC] [OPTIONS]",
    "Try linksmith on two ports that are cabled together: multicast, VLANs, jumbo frames, the counters, and "
    "at\n"
    "each size the latency and the top rate without loss. With four ports, cable the first to the second "
    "and\n"
    "the third to the fourth; a link then runs between the middle two. The report suits a bug report.",
    "linksmith selftest --port 3b:00.0 --port 3b:00.1"};

}  // namespace

int selftest_command(Arguments arguments) {
  CommandLine line(selftest_usage);
  line.add("port", CommandLine::Takes::many_values, "SPEC", "a NIC; give two or four");
  line.option("sizes", "LIST", "of frames with their FCS, or imix (default: 64,128,256,512,1024,1280,1518)");
  line.option("trial", "TIME", "how long each trial of a rate sends (default: 1s)");
  line.option("search-time", "TIME", "the most that the search at one size takes (default: 20 trials)");
  line.option("cores", "LIST", "the CPUs to use; with four ports, the link gets the second half");
  line.option("queues", "NUMBER",
              "at each port (default: by the speed at the tester's, and 1 at the link's)");
  add_run_options(line, {"eal"});
  line.option("out,o", "DIR", "write the report there, as results.json (default: selftest and the time)");
  line.flag("json", "print the report, and not its gist");
  if (!line.parse(arguments, 0)) return 0;
  const std::vector<std::string> ports = line.values("port");
  std::set<std::string> devices;
  for (const std::string& port : ports)
    devices.insert(at_place(CommandLine::place_of("port"), [&] { return parse_port_name(port).device; }));
  if (devices.size() != ports.size() || (ports.size() != 2 && ports.size() != 4))
    line.refuse("give --port two or four times, each with another port");
  Topology options;
  apply_run_options(line, options);
  const ResultsFolder folder(results_folder(line, "selftest"));

  std::vector<std::string> bench_options{
      "--sizes=" + (line.has("sizes") ? line.required("sizes") : "64,128,256,512,1024,1280,1518"),
      "--trial=" + (line.has("trial") ? line.required("trial") : "1s")};
  if (line.has("search-time")) bench_options.push_back("--search-time=" + line.required("search-time"));

  catch_stop_signals();
  const selftest::Result result = selftest::run_selftest({ports, bench_options, options.dataplane}, tell);
  const Report report = report_from(result, selftest::result_as_text, selftest::result_as_json);
  report.write(folder.path());
  report.print(line.has("json"));
  tell("the report is " + (folder.path() / "results.json").string());
  if (result.frames.status != 0 || stop_signal() != 0) return static_cast<int>(ExitStatus::could_not_run);
  return static_cast<int>(selftest::has_passed(result) ? ExitStatus::success : ExitStatus::check_failed);
}

}  // namespace linksmith
