// linksmith bench probe: the tester as a prober, which agents start.

#include <fmt/format.h>

#include <algorithm>

#include "bench.h"
#include "core/stop_signal.h"
#include "tools/bench/bench_run.h"

namespace linksmith {
namespace {

constexpr Usage probe_usage{
    "bench probe", "NAME=VALUE...",
    "Run the tester at one frame size, and print its results as a prober does. This is what an agent\n"
    "starts for an outline. The names are the options of 'linksmith bench', with underscores.",
    "linksmith bench probe port=eth1 port=eth2 size=512 tests=throughput"};

}  // namespace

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
  bench::run_as_prober(settings);
  return 0;
}

}  // namespace linksmith
