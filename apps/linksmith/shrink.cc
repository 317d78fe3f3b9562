// linksmith shrink: finds the packets whose loss makes a test fail.
#include <fmt/format.h>

#include <algorithm>

#include "commands.h"
#include "core/draw.h"
#include "core/stop_signal.h"
#include "core/units.h"
#include "link/pattern/pattern.h"
#include "model/reader.h"
#include "network_options.h"
#include "report/console.h"
#include "results_options.h"
#include "tools/shrink/shrink_job.h"

namespace linksmith {
namespace {

constexpr Usage shrink_usage{
    "shrink", "TOPOLOGY [OPTIONS] -- COMMAND...",
    "Run a test in a lab under one seed after another until it fails. Then take that run's losses, "
    "duplicates\n"
    "and reorderings away until none can go, and save the rest as patterns, with a topology that has them.\n"
    "COMMAND is as for 'linksmith run'. It fails if its status is not 0, or at the timeout.",
    "linksmith shrink lossy.yaml --out case -- linksmith exec client -- ./fetch server\n"
    "  linksmith shrink net.yaml --sweep 1-50 -- linksmith exec client -- ./fetch server"};

std::uint64_t count_of(const CommandLine& line, std::string_view name, std::uint64_t usual,
                       std::uint64_t most) {
  const auto parse = [&](std::string_view text) { return parse_count_within(text, 1, most); };
  return line.read(name, parse).value_or(usual);
}

std::vector<Range> parse_packets(std::string_view text) {
  std::vector<Range> ranges = parse_ranges(text);
  for (const Range& range : ranges)
    require_range(range.first >= 1 && range.last <= longest_pattern, text, "packets count from 1");
  return ranges;
}

void add_shrink_options(CommandLine& line) {
  line.option("out,o", "DIR",
              "for the patterns, the topology and the account (default: shrink and the time)");
  line.option("timeout", "TIME", "after which the test has failed (default: 60s)");
  line.option("seed", "NUMBER", "the first to try (default: the topology's, or a new one)");
  line.option("seeds", "NUMBER", "the most to try (default: 1000)");
  line.option("duration", "TIME", "the most for all the runs together (default: 30min)");
  line.option("confirm", "NUMBER", "how often a failure must be seen (default: 3)");
  line.option("sweep", "PACKETS", "lose each of these in turn instead, such as 1-50");
  line.option("link", "NAME", "on which a sweep loses them (default: the only one)");
  line.flag("reverse", "sweep its reverse direction");
  line.option("max-lateness", "TIME", "a run is repeated if 1% of packets are later (default: 5ms)");
  line.flag("json", "print the result as JSON");
}

}  // namespace

int shrink_command(Arguments arguments) {
  using namespace std::chrono_literals;
  const auto dashes = std::ranges::find(arguments, "--");
  CommandLine line(shrink_usage);
  add_shrink_options(line);
  if (!line.parse({arguments.begin(), dashes}, dashes == arguments.end() ? arguments.size() : 1)) return 0;
  Topology topology = read_topology(line.operand("topology"));
  if (arguments.end() - dashes < 2) line.refuse("give the test's command, after '--'");
  topology.use_seed(line.read("seed", parse_count).value_or(topology.seed.value_or(fresh_seed())));
  const std::optional<std::vector<Range>> packets = line.read("sweep", parse_packets);
  for (const std::string_view name : {"link", "reverse", "seeds"}) {
    if (line.has(name) && packets.has_value() == (name == "seeds"))
      line.refuse(fmt::format("--{} is {}for --sweep", name, packets ? "not " : ""));
  }
  const std::size_t direction = packets ? chosen_direction(line, topology) : 0;
  const std::uint64_t seeds = count_of(line, "seeds", 1000, 1'000'000'000);
  const std::filesystem::path out = results_folder(line, "shrink");
  shrink::TestRunner runner({dashes + 1, arguments.end()},
                            {line.read("timeout", parse_time_limit).value_or(60s),
                             line.read("duration", parse_time_limit).value_or(30min),
                             line.read("max-lateness", parse_time_limit).value_or(5ms)},
                            shrink::ShrinkJob::scratch_folder_in(out) / "logs");
  const shrink::ShrinkJob shrink_job{topology, runner, out,
                                     static_cast<unsigned>(count_of(line, "confirm", 3, 100)), tell};

  return static_cast<int>(shrink::run_shrink_job(shrink_job, seeds, direction, packets, line.has("json")));
}

}  // namespace linksmith
