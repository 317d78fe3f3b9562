// linksmith replay: shapes a capture in virtual time.
#include "io/virtual_time/replay.h"

#include <fmt/format.h>

#include <algorithm>

#include "commands.h"
#include "core/stop_signal.h"
#include "journal_options.h"
#include "model/topology/lint.h"
#include "network_options.h"
#include "report/console.h"
#include "report/report.h"
#include "report/run_report.h"

namespace linksmith {
namespace {

namespace fs = std::filesystem;

constexpr Usage replay_usage{
    "replay", "[TOPOLOGY] --in FILE --out FILE [OPTIONS]",
    "Send a capture through one direction of a link in virtual time, and stamp each frame with its\n"
    "exact departure. Without a topology file, the flags describe the link.",
    "linksmith replay --in a.pcap --out b.pcap --rate 10Mbit --delay 20ms --pattern third.pat"};

}  // namespace

int replay_command(Arguments arguments) {
  CommandLine line(replay_usage);
  line.option("in", "FILE", "a pcap or pcapng capture of Ethernet frames");
  line.option("out,o", "FILE", "the nanosecond pcap to write");
  line.option("link", "NAME", "which of the topology's links, or LAN/MEMBER for a member's up leg");
  line.flag("reverse", "use the link's reverse direction");
  add_link_options(line);
  add_run_options(line, {"seed", "memory"});
  add_journal_options(line);
  add_result_options(line);
  if (!line.parse(arguments, 1)) return 0;

  const fs::path in = line.required("in") == "-" ? "/dev/stdin" : line.required("in");
  const fs::path out = output_path(line.required("out"));
  Topology topology = topology_from(line);
  apply_run_options(line, topology);
  const std::uint32_t index = chosen_direction(line, topology);
  const LinkDirection direction(topology.links[index / 2], index % 2);
  const JournalOptions journal_settings = journal_options(line, topology);

  std::vector<InputDigest> inputs = topology.inputs();
  std::vector<fs::path> input_paths{in};
  for (const InputDigest& input : inputs) input_paths.push_back(input.path);
  const bool out_is_stdout = is_standard_output(out);
  if (out_is_stdout && line.has("json"))
    line.refuse("--json needs standard output to itself, so --out cannot be it");
  const bool summary_aside = journal_takes_standard_output(line, journal_settings) || out_is_stdout;

  catch_stop_signals();
  CaptureReader reader(in);
  OutputFile file(out, input_paths);
  CaptureWriter writer(file, reader.snapshot_length());
  Journal journal(topology, journal_settings, {in, out});
  RunResult result = replay(topology, index, journal.taps(), reader, writer);
  writer.commit();
  journal.finish(result);

  std::vector<std::string> advice = lint_warnings(direction);
  advice.insert(advice.begin(), topology.notes.begin(), topology.notes.end());
  if (!topology.traffic.empty())
    advice.emplace_back("the topology's traffic needs a lab, so replay sent only the capture");
  result.warnings.insert(result.warnings.begin(), advice.begin(), advice.end());
  warn(result.warnings);
  const auto json = [&] {
    // A pipe cannot be read a second time.
    inputs.push_back(fs::is_regular_file(in) ? digest_input(in) : InputDigest{in, ""});
    return run_as_json(result, topology, std::nullopt, inputs);
  };
  Report{[&] { return run_as_text(result, topology); }, json}.print(line.has("json"),
                                                                    summary_aside ? stderr : stdout);
  return static_cast<int>(status_of(result, line));
}

}  // namespace linksmith
