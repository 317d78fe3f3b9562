// linksmith bench probe: the tester as a prober, which agents start.
#include <fmt/core.h>

#include <algorithm>

#include "base/stop_signal.h"
#include "bench.h"
#include "bench/suite_evaluation.h"
#include "bench/tool_lines.h"
#include "engine/port_tester.h"
#include "engine/tester_ports.h"

namespace linksmith {
namespace {

constexpr Usage probe_usage{
    "bench probe", "NAME=VALUE...",
    "Run the tester at one frame size, and print its results as a prober does. This is what an agent\n"
    "starts for an outline. The names are the options of 'linksmith bench', with underscores.",
    "linksmith bench probe port=eth1 port=eth2 size=512 tests=throughput"};

void print_activity(bool active) {
  fmt::print("{{\"active\": {}}}\n", active);
  checked(std::fflush(stdout), "write to standard output");
}

}  // namespace

std::unique_ptr<TrafficTester> open_tester(const bench::TesterSettings& settings, std::uint32_t longest_frame,
                                           bool verbose, std::function<void()> tick) {
  std::vector<std::string> ports;
  ports.reserve(settings.ports.size());
  for (const Placed<std::string>& port : settings.ports) ports.push_back(port.value);
  // A tag is not counted in an MTU.
  const bool tagged = settings.traffic.sides[0].vlan != 0;
  Topology topology = tester_topology(ports, longest_frame - (tagged ? std::uint32_t{vlan_tag_size} : 0));
  topology.dataplane = settings.dataplane;
  for (std::size_t side = 0; side < ports.size(); ++side)
    topology.links[0].ports[side] = settings.ports[side];
  return open_port_tester(topology, verbose, std::move(tick));
}

int bench_probe_command(Arguments arguments) {
  CommandLine line(probe_usage);
  if (!line.parse(arguments, arguments.size())) return 0;
  bench::ArgumentList inputs;
  for (const std::string& word : line.operands()) {
    const std::size_t sign = word.find('=');
    if (sign == std::string::npos) line.refuse(fmt::format("'{}' is not NAME=VALUE", word));
    inputs.push_back({word.substr(0, sign), word.substr(sign + 1), {word.substr(0, sign)}});
  }
  const bench::TesterSettings settings = bench::read_tester_settings(inputs, {"bench probe"});
  catch_stop_signals();
  const auto tester = open_tester(settings, std::ranges::max(settings.traffic.lengths), false, [] {});
  tester->prepare(settings.traffic);
  print_activity(true);
  const bench::SuiteResult result = bench::run_suite(settings, *tester);
  print_activity(false);
  fmt::print("{}", bench::tool_lines_of(bench::evaluation_of(result, settings)));
  if (!result.failure.empty()) throw RunError(result.failure);
  return 0;
}

}  // namespace linksmith
